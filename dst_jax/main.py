"""The command line: `python -m dst_jax.main COMMAND`, or `dst-jax COMMAND`. With no command it trains."""

import argparse
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence

from dst_jax.commands import average, chat, check, compress, evaluate, predict, report, score, serve, train
from dst_jax.errors import UserError

COMMANDS = {
    "check": check,
    "train": train,
    "evaluate": evaluate,
    "predict": predict,
    "score": score,
    "report": report,
    "average": average,
    "compress": compress,
    "chat": chat,
    "serve": serve,
}


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="dst-jax", description="Dialogue state tracking in JAX.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        )
    if words and words[0].startswith("--") and words[0] != "--help":
        words = ["train", *words]
    arguments, others = parser.parse_known_args(words)
    if others and arguments.command != "train":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    arguments.overrides = others
    return arguments


def main(words: Sequence[str] | None = None) -> int:
    arguments = parse_arguments(sys.argv[1:] if words is None else words)
    _log_to_stderr()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # JSON Lines is UTF-8 whatever the locale is.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status: int = COMMANDS[arguments.command].run(arguments)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again on flushing.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (UserError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _log_to_stderr() -> None:
    log = logging.getLogger("dst_jax")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    # Orbax and TFDS warn about their own internals.
    logging.getLogger("absl").setLevel(logging.CRITICAL)


if __name__ == "__main__":
    sys.exit(main())
