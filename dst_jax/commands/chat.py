"""Type a conversation, and see the state after each turn."""

import argparse
import sys

from dst_jax.commands import add_model_argument, load_tracker
from dst_jax.conversation import Conversation
from dst_jax.errors import UserError

SYSTEM_PREFIX = "system:"
HELP = f'Type as the user. Begin a line with "{SYSTEM_PREFIX}" to speak as the system. /new starts over; Ctrl-D ends.'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.epilog = HELP


def run(arguments: argparse.Namespace) -> int:
    from dst_jax.display import format_state

    tracker = load_tracker(arguments.model)
    tracker.warm_up()
    print(HELP, file=sys.stderr)
    conversation, system = Conversation(tracker), ""
    for line in map(str.strip, sys.stdin):
        if line == "/new":
            conversation, system = Conversation(tracker), ""
        elif line.lower().startswith(SYSTEM_PREFIX):
            system = f"{system} {line[len(SYSTEM_PREFIX) :].strip()}".strip()
        elif line:
            try:
                print(format_state(conversation.step(system, line).state), flush=True)
            except UserError as error:
                print(f"error: {error}", file=sys.stderr)
            else:
                system = ""
    return 0
