"""Copy a model with its weights in 8 and 16 bits, at about a third of the size."""

import argparse
import logging

from dst_jax.commands import add_model_argument, add_new_model_argument, new_model_folder

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    add_new_model_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    from dst_jax.export import load_model, save_model
    from dst_jax.models.quantise import quantise

    output = new_model_folder(arguments.output)
    model = load_model(arguments.model)
    save_model(output, model._replace(weights=quantise(model.weights)))
    size = sum(file.stat().st_size for file in output.rglob("*") if file.is_file())
    log.info("The model is in %s, and takes %.1f MB.", output, size / 1e6)
    return 0
