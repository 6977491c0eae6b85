"""Named rules for when two values count as equal. The same predictions move by points between rules."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from dst_jax.dialogue import DONTCARE, State, is_empty
from dst_jax.schema import Schema
from dst_jax.scoring.trade import trade_value

# WOZ 2.0's German and Italian labels.
TRANSLATED_DONTCARE = ("es ist egal", "non importa")
_WOZ_FIXES = {"center": "centre"} | dict.fromkeys(TRANSLATED_DONTCARE, DONTCARE)
_ANY_DONTCARE = {DONTCARE, "dont care", "don't care", "do not care", "do n't care", *TRANSLATED_DONTCARE}


@dataclass(frozen=True)
class Rule:
    name: str
    normalise: Callable[[str, str], str | None]
    """From a slot and its value to the form that is compared; None for a value that counts as unset."""
    heeds_schema: bool = True

    def apply(self, state: Mapping[str, str]) -> State:
        values = {slot: self.normalise(slot, value) for slot, value in state.items()}
        return {slot: value for slot, value in values.items() if value is not None}

    def under(self, schema: Schema) -> Rule:
        """The same rule, for which a synonym is its value, and a slot's several items are a set."""
        if not self.heeds_schema:
            return self
        declared = {slot.name: slot for slot in schema.declared}

        def normalise(name: str, value: str) -> str | None:
            if (slot := declared.get(name)) is None:
                return self.normalise(name, value)
            items = filter(None, (self.normalise(name, slot.standard(item)) for item in slot.items(value)))
            return slot.joined(sorted(items)) or None

        return Rule(self.name, normalise)


def exact_value(slot: str, value: str) -> str | None:
    """Only letter case and surrounding whitespace are ignored."""
    return None if is_empty(value) else value.strip().casefold()


def woz_value(slot: str, value: str) -> str | None:
    exact = exact_value(slot, value)
    return exact and _WOZ_FIXES.get(exact, exact)


def value_without_whitespace(slot: str, value: str) -> str | None:
    exact = exact_value(slot, value)
    return exact and "".join(exact.split())


def value_unless_dontcare(slot: str, value: str) -> str | None:
    exact = exact_value(slot, value)
    return None if exact in _ANY_DONTCARE else exact


RULES = {
    rule.name: rule
    for rule in (
        Rule("exact", exact_value),
        Rule("trade", trade_value),
        Rule("woz", woz_value),
        # Published figures compare a slot's several items as one string, so their order counts.
        Rule("crosswoz", exact_value, heeds_schema=False),
        Rule("ignore-whitespace", value_without_whitespace),
        Rule("ignore-dontcare", value_unless_dontcare),
    )
}
