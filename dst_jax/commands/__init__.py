"""One module per command, each with `add_arguments` and `run`.

`run` imports what it needs itself, so that `--help` is instant and tracking never loads TensorFlow.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from dst_jax.errors import UserError

if TYPE_CHECKING:
    from dst_jax.tracker import Tracker


def add_model_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, help="a model folder, the workdir of a finished run, or multiwoz")


def add_new_model_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", required=True, metavar="DIR", help="a folder that does not exist yet")


def new_model_folder(output: str) -> Path:
    if (folder := Path(output).expanduser()).exists():
        raise UserError(f"{folder} already exists. Pass another --output.")
    return folder


def load_tracker(model: str) -> Tracker:
    from dst_jax.runtime import tune_process
    from dst_jax.tracker import Tracker

    tune_process()
    return Tracker.load(model)
