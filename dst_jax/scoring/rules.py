"""Named rules for when two values count as equal. The same predictions move by points between rules."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from dst_jax.dialogue import State, is_empty
from dst_jax.scoring.trade import trade_value


@dataclass(frozen=True)
class Rule:
    name: str
    normalise: Callable[[str, str], str | None]
    """From a slot and its value to the form that is compared; None for a value that counts as unset."""

    def apply(self, state: Mapping[str, str]) -> State:
        values = {slot: self.normalise(slot, value) for slot, value in state.items()}
        return {slot: value for slot, value in values.items() if value is not None}


def exact_value(slot: str, value: str) -> str | None:
    """Only letter case and surrounding whitespace are ignored."""
    return None if is_empty(value) else value.strip().casefold()


RULES = {rule.name: rule for rule in (Rule("exact", exact_value), Rule("trade", trade_value))}
