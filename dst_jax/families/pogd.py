"""POGD, as the tracker sees it."""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import cast

from dst_jax.batch import Answers, Extracted, Inputs
from dst_jax.blueprint import Blueprint
from dst_jax.config import PogdConfig
from dst_jax.dialogue import Operation, Update
from dst_jax.input_pipeline.features import Lexicon
from dst_jax.input_pipeline.passage import Passage
from dst_jax.input_pipeline.pogd_features import PogdFeaturiser
from dst_jax.input_pipeline.spelling import SlotSpelling
from dst_jax.input_pipeline.tokenizer import Tokenizer
from dst_jax.models.pogd import Pogd, decode
from dst_jax.models.weights import Weights
from dst_jax.programs import stored_jit

_decode = stored_jit(decode, static=1, records=(Answers, Extracted))


@dataclass(frozen=True)
class PogdBlueprint(Blueprint):
    word_vectors: tuple[int, int]
    """How many there are, and their width."""
    values: dict[str, tuple[str, ...]]
    """All that each slot can be given."""
    spellings: dict[str, SlotSpelling]

    @property
    def settings(self) -> PogdConfig:
        return cast(PogdConfig, self.config.model)

    def featuriser(self, tokenizer: Tokenizer) -> PogdFeaturiser:
        # POGD writes no tokens and reads no state.
        lexicon = Lexicon(self.spellings, value_vocabulary=(), value_tokens=0, state_tokens=0)
        return PogdFeaturiser(self.config.features, self.schema, tokenizer, lexicon, self.values)

    def model(self, tokenizer: Tokenizer) -> Pogd:
        slots = self.schema.slots
        tokens = tuple(tuple(tuple(tokenizer.encode(value).ids) for value in self.values[slot]) for slot in slots)
        return Pogd(self.settings, self.word_vectors, slots, tokens)

    def decoder(self, tokenizer: Tokenizer, weights: Weights) -> Callable[[Inputs], Answers]:
        return functools.partial(_decode, self.model(tokenizer), weights)

    def proposals(
        self,
        featuriser: PogdFeaturiser,
        previous: Mapping[str, str],
        passage: Passage,
        decoded: Answers,
        row: int,
        text_length: int,
    ) -> Iterator[tuple[str, Update]]:
        """Eqs. 21 and 22."""
        for index, slot in enumerate(self.schema.slots):
            if (relevant := float(decoded.relevant[row, index])) <= self.settings.update_threshold:
                continue
            start, end, probability = (array[row, index].item() for array in decoded.span)
            value = featuriser.pointed_value(passage, slot, start, end, decoded.pointed[row, index])
            if value and decoded.points[row, index] > 0.5:
                yield slot, Update(Operation.EXTRACT, value.text, relevant * probability, value.span)
            else:
                confidence = relevant * float(decoded.generated_probability[row, index])
                yield slot, Update(Operation.GENERATE, self.values[slot][decoded.generated[row, index]], confidence)
