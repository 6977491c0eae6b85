"""One module per command, each with `add_arguments` and `run`.

`run` imports what it needs itself, so that `--help` is instant and tracking never loads TensorFlow.
"""

import argparse


def add_model_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, help="a model folder, or the workdir of a finished run")
