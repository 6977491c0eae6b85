"""Dialogue state tracking in JAX and Flax."""

from typing import TYPE_CHECKING, Any

from dst_jax.conversation import Conversation
from dst_jax.dialogue import Context, Dialogue, Operation, Span, Turn, TurnResult, Update
from dst_jax.errors import UserError

if TYPE_CHECKING:
    from dst_jax.tracker import Tracker

__all__ = [
    "Context",
    "Conversation",
    "Dialogue",
    "Operation",
    "Span",
    "Tracker",
    "Turn",
    "TurnResult",
    "Update",
    "UserError",
]


def __getattr__(name: str) -> Any:
    # Importing JAX takes a second, which `--help` should not have to wait for.
    if name == "Tracker":
        from dst_jax.tracker import Tracker

        return Tracker
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
