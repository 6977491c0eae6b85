"""Train a tracker, or resume its run, then score the best checkpoint on dev and test."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from dst_jax.errors import UserError

OVERRIDE_PREFIX = "--config."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config", required=True, metavar="FILE[:VARIANT]", help="a config file, or a name such as geex_demo"
    )
    parser.add_argument("--workdir", metavar="DIR", help="where the run is kept (default: runs/CONFIG)")
    parser.epilog = (
        "Any setting can be overridden, as in --config.data.path=FILE, --config.train.steps=1000 or --config.seed=1."
    )


def run(arguments: argparse.Namespace) -> int:
    from dst_jax.config_files import config_name, load_config
    from dst_jax.input_pipeline.corpora.locate import locate
    from dst_jax.runtime import tune_process

    config = load_config(arguments.config, _parse_overrides(arguments.overrides))
    if "://" in (arguments.workdir or ""):
        raise UserError(f"--workdir must be a local folder, not {arguments.workdir}.")
    source = locate(config.data)
    tune_process()

    # TensorFlow takes seconds to import, so mistakes and a missing network are reported before it.
    from dst_jax.display import format_conversation, format_headline, format_metrics
    from dst_jax.input_pipeline.corpora.source import WHOLE, open_source
    from dst_jax.training import run as training
    from dst_jax.training.loop import Interrupted
    from dst_jax.training.workdir import Workdir

    workdir = Workdir(Path(arguments.workdir or Path("runs", config_name(arguments.config))).expanduser())
    try:
        outcome = training.run(config, source, workdir)
    except Interrupted as stop:
        print(stop, file=sys.stderr)
        return 128 + stop.signal_number

    if workdir.predictions("dev").exists():
        example = next(open_source(workdir.predictions("dev")).read(WHOLE))
        print(f"Dev dialogue {example.id!r}, as tracked:\n{format_conversation(example)}\n")
    print(f"The model of step {outcome.step} is in {workdir.model}")
    print(format_headline("dev", outcome.dev))
    print(format_metrics("test", outcome.test))
    return 0


def _parse_overrides(words: Sequence[str]) -> dict[str, str]:
    """Takes both "--config.seed=1" and "--config.seed 1"."""
    overrides, rest = {}, iter(words)
    for word in rest:
        if not word.startswith(OVERRIDE_PREFIX):
            raise UserError(f"Unknown argument {word!r}. Settings are written like {OVERRIDE_PREFIX}train.steps=1000.")
        name, equals, text = word.removeprefix(OVERRIDE_PREFIX).partition("=")
        value = text if equals else next(rest, None)
        if value is None:
            raise UserError(f"{word} needs a value.")
        overrides[name] = value
    return overrides
