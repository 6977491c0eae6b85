"""Applies a model's decisions for one turn to the previous state."""

from collections.abc import Mapping

from dst_jax.batch import Decoded, is_real
from dst_jax.dialogue import Operation, TurnResult, Update, is_empty
from dst_jax.input_pipeline.features import Featuriser
from dst_jax.input_pipeline.passage import Passage
from dst_jax.input_pipeline.values import extracted_value, generated_value


def turn_result(
    featuriser: Featuriser, previous: Mapping[str, str], passage: Passage, decoded: Decoded, row: int, text_length: int
) -> TurnResult:
    """Reads row `row` of a batch whose text was padded to `text_length`."""

    def new_value(slot: str, operation: Operation, at: tuple[int, int]) -> Update:
        if operation == Operation.EXTRACT:
            start, end, probability = (array[at] for array in decoded.extracted)
            value = extracted_value(featuriser, passage, slot, int(start), int(end))
        else:
            tokens, sources, probability = (array[at] for array in decoded.generated)
            written = is_real(tokens)
            value = generated_value(
                featuriser, passage, slot, tokens[written].tolist(), sources[written].tolist(), text_length
            )
        return Update(operation, value.text, float(decoded.probability[at] * probability), value.span)

    slots, updates = featuriser.schema.slots, {}
    for index, (slot, operation) in enumerate(zip(slots, decoded.operations[row].tolist(), strict=True)):
        if operation == Operation.NULL and slot in previous:
            updates[slot] = Update(Operation.NULL, None, float(decoded.probability[row, index]))
        elif operation in (Operation.EXTRACT, Operation.GENERATE):
            update = new_value(slot, Operation(operation), (row, index))
            if _is_change(update.value or "", previous.get(slot, "")):
                updates[slot] = update

    values = {**previous, **{slot: update.value for slot, update in updates.items()}}
    return TurnResult({slot: value for slot in slots if (value := values.get(slot))}, updates, passage.truncated)


def _is_change(value: str, previous: str) -> bool:
    return not is_empty(value) and value.casefold() != previous.casefold()
