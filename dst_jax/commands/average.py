"""Average the weights of a model and of those trained on from it."""

import argparse
import logging

from dst_jax.commands import add_new_model_argument, new_model_folder

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", nargs="+", metavar="MODEL", help="model folders, or workdirs of finished runs")
    add_new_model_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    from dst_jax.averaging import average
    from dst_jax.export import load_model, save_model

    output = new_model_folder(arguments.output)
    save_model(output, average([load_model(model) for model in arguments.models]))
    log.info("The model is in %s.", output)
    return 0
