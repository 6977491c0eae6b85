"""An epoch's turns: values swapped, contexts made harder, and drills added."""

import dataclasses
import random
from collections.abc import Iterator, Sequence

from dst_jax.config import AugmentConfig
from dst_jax.dialogue import Context, Dialogue, State
from dst_jax.input_pipeline.augment.drills import Drills, drill_count
from dst_jax.input_pipeline.augment.stale import StaleValues
from dst_jax.input_pipeline.augment.swaps import ValueSwapper
from dst_jax.input_pipeline.features import Featuriser
from dst_jax.input_pipeline.labels import find_mentions


class Augmenter:
    def __init__(self, config: AugmentConfig, featuriser: Featuriser, train: Sequence[Dialogue]) -> None:
        self._config, self._featuriser = config, featuriser
        self._swapper = ValueSwapper(config, featuriser, train)
        self._stale = StaleValues(config.stale_values, featuriser, train)
        self._drill_count = drill_count(config.drills, train)
        self._drills = Drills(train, self._swapper.invent)

    def turns(self, rng: random.Random) -> Iterator[tuple[Context, State]]:
        """Every training turn once, in order, then the drills. Each comes with the state that it leads to."""
        for dialogue in self._swapper.dialogues(rng):
            state_before_last: State = {}
            for context, state in dialogue.labelled_contexts():
                varied = self._vary_context(context, state_before_last, state, rng)
                yield self._stale.put_into(varied, state, rng), state
                state_before_last = dict(context.state)
        yield from (self._drills.make(rng) for _ in range(self._drill_count))

    def _vary_context(self, context: Context, state_before_last: State, state: State, rng: random.Random) -> Context:
        if rng.random() < self._config.drop_history:
            return dataclasses.replace(context, history=())
        recent = [
            slot for slot, value in context.state.items() if slot not in state_before_last and state.get(slot) == value
        ]
        if recent and rng.random() < self._config.forget_update:
            slot = rng.choice(recent)
            if find_mentions(self._featuriser.read(context), self._featuriser.lexicon.spellings[slot], state[slot]):
                remembered = {name: value for name, value in context.state.items() if name != slot}
                return dataclasses.replace(context, state=remembered)
        return context
