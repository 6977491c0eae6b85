"""The one exception that stands for a user's mistake."""

import difflib
from collections.abc import Iterable


class UserError(ValueError):
    """A problem with the user's input or set-up. Its message names the cause and needs no traceback."""


def unknown_name(kind: str, name: str, choices: Iterable[str]) -> UserError:
    """Builds the error for a name that is not among the choices."""
    known = sorted(choices)
    closest = difflib.get_close_matches(name, known, n=1)
    hint = f" Did you mean {closest[0]!r}?" if closest else ""
    return UserError(f"Unknown {kind} {name!r}.{hint} The choices are: {', '.join(known)}.")
