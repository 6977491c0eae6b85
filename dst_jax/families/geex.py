"""GeeX, as the tracker sees it."""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import cast

from dst_jax.batch import Decoded, Extracted, Generated, Inputs, Tagged, is_real
from dst_jax.blueprint import Blueprint
from dst_jax.config import EncoderShape, ModelConfig
from dst_jax.dialogue import Operation, Update
from dst_jax.input_pipeline.features import Featuriser, Lexicon
from dst_jax.input_pipeline.passage import Passage
from dst_jax.input_pipeline.tokenizer import Tokenizer
from dst_jax.input_pipeline.values import Value, edited_value, extracted_value, generated_value, respelt_value
from dst_jax.models.decoding import constants_of, decode
from dst_jax.models.geex import Constants, GeeX
from dst_jax.models.weights import Weights
from dst_jax.programs import stored_jit

# Compiled once per model definition and shape, whichever tracker asks.
_decode = stored_jit(decode, static=2, records=(Decoded, Extracted, Generated, Tagged))
_constants = stored_jit(constants_of, static=1, records=(Constants,))


@dataclass(frozen=True)
class GeexBlueprint(Blueprint):
    encoder: EncoderShape
    lexicon: Lexicon

    def featuriser(self, tokenizer: Tokenizer) -> Featuriser:
        return Featuriser(self.config.features, self.schema, tokenizer, self.lexicon)

    def model(self, tokenizer: Tokenizer, bfloat16: bool = False) -> GeeX:
        schema = self.schema
        return GeeX(
            cast(ModelConfig, self.config.model),
            self.encoder,
            schema.paths,
            self.lexicon.value_vocabulary,
            tokenizer.end_token,
            bfloat16,
            verbatim_slots=tuple(schema.index[slot.name] for slot in schema.declared if slot.verbatim),
            list_slots=tuple(schema.index[slot.name] for slot in schema.declared if slot.separator),
            respelt_slots=tuple(schema.index[slot] for slot in self._respelt_slots),
        )

    def decoder(self, tokenizer: Tokenizer, weights: Weights) -> Callable[[Inputs], Decoded]:
        model = self.model(tokenizer)
        return functools.partial(_decode, model, self.lexicon.value_tokens, weights, _constants(model, weights))

    def proposals(
        self,
        featuriser: Featuriser,
        previous: Mapping[str, str],
        passage: Passage,
        decoded: Decoded,
        row: int,
        text_length: int,
    ) -> Iterator[tuple[str, Update]]:
        def generated(slot: str, at: tuple[int, int]) -> tuple[Value, float]:
            tokens, sources, probability = (array[at] for array in decoded.generated)
            written = is_real(tokens)
            arguments = tokens[written].tolist(), sources[written].tolist(), text_length
            return generated_value(featuriser, passage, slot, *arguments), probability

        def extracted(slot: str, at: tuple[int, int]) -> tuple[Value, float]:
            if decoded.tagged and featuriser.schema[slot].separator:
                tags, probability = (array[at] for array in decoded.tagged)
                return edited_value(featuriser, passage, slot, previous.get(slot, ""), tags.tolist()), probability
            start, end, probability = (array[at] for array in decoded.extracted)
            value = extracted_value(featuriser, passage, slot, int(start), int(end))
            if slot in self._respelt_slots:
                value = respelt_value(featuriser, slot, value, *generated(slot, at))
            return value, probability

        operations, threshold = decoded.operations[row].tolist(), cast(ModelConfig, self.config.model).update_threshold
        for index, (slot, operation) in enumerate(zip(featuriser.schema.slots, operations, strict=True)):
            gate = float(decoded.probability[row, index])
            if operation == Operation.NULL and slot in previous:
                yield slot, Update(Operation.NULL, None, gate)
            elif operation in (Operation.EXTRACT, Operation.GENERATE):
                value, probability = (extracted if operation == Operation.EXTRACT else generated)(slot, (row, index))
                confidence = gate * float(probability)
                # The gate may want some new value while no single one is likelier than leaving the slot alone.
                if confidence > threshold * (confidence + 1 - gate):
                    yield slot, Update(Operation(operation), value.text, confidence, value.span)

    @functools.cached_property
    def _respelt_slots(self) -> tuple[str, ...]:
        """Those whose labels recur, if the generator has practised on all of their values."""
        if not self.config.train.generate_all or cast(ModelConfig, self.config.model).decoders != "both":
            return ()
        spellings, slots = self.lexicon.spellings, self.schema.slots
        return tuple(slot for slot in slots if spellings[slot].usual and not self.schema[slot].separator)
