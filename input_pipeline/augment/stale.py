"""Turns a first choice into a change of mind. Users repeat a value far more often than they replace one."""

import dataclasses
import random
from collections import defaultdict
from collections.abc import Sequence

from dst_jax.dialogue import Context, Dialogue, State
from dst_jax.input_pipeline.features import Featuriser


class StaleValues:
    def __init__(self, chance: float, featuriser: Featuriser, train: Sequence[Dialogue]) -> None:
        self._chance, self._featuriser = chance, featuriser
        self._values: dict[str, list[str]] = defaultdict(list)
        for dialogue in train:
            for slot, value in dict.fromkeys(pair for state in dialogue.states for pair in state.items()):
                self._values[slot].append(value)

    def put_into(self, context: Context, state: State, rng: random.Random) -> Context:
        """Gives some of the slots that this turn sets another value in the previous state."""
        if not self._chance:
            return context
        stale = {
            slot: rng.choice(self._values[slot])
            for slot in state
            if rng.random() < self._chance and self._is_set(slot, context, state)
        }
        return dataclasses.replace(context, state={**context.state, **stale})

    def _is_set(self, slot: str, context: Context, state: State) -> bool:
        """Whether the turn alone shows the slot's value, whatever it held before."""
        value = state[slot]
        if self._featuriser.schema[slot].separator:
            return False
        if value != context.state.get(slot):
            return True
        # Where two slots have one value, the "2" of "2 nights" may not be about this one.
        alone = list(state.values()).count(value) == 1
        return alone and bool(self._featuriser.lexicon.spellings[slot].mentions(value, context.user))
