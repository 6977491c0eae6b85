"""Operation labels (GeeX appendix B), and the spans and tokens that the decoders learn from."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from dst_jax.batch import PADDING, Inputs, Tag, Targets
from dst_jax.config.model import Decoders
from dst_jax.dialogue import Context, Operation, State
from dst_jax.input_pipeline.features import Featuriser
from dst_jax.input_pipeline.passage import Passage
from dst_jax.input_pipeline.spelling import SlotSpelling

MAX_MENTIONS = 4
MAX_EDITS = 16

_ONLY_OPERATION = {"extractor": Operation.EXTRACT, "generator": Operation.GENERATE}


class SlotLabel(NamedTuple):
    operation: Operation
    mentions: Sequence[tuple[int, int]] = ()
    """The first and last token of each."""
    tags: Sequence[Tag] = ()


class Target(NamedTuple):
    """A new value of one slot in one turn."""

    row: int
    slot: int
    label: SlotLabel
    tokens: Sequence[int]


class Examples(NamedTuple):
    """Labelled turns as arrays. Turn `i` owns `targets[first_target[i]:first_target[i + 1]]`."""

    inputs: Inputs
    operations: Int[np.ndarray, "turn slot"]
    targets: Targets
    first_target: Int[np.ndarray, " turn+1"]
    lengths: Int[np.ndarray, " turn"]
    """Each turn's length bucket."""
    truncated: int
    """How many turns were too long to be read whole."""


def operation_label(previous: str | None, value: str | None, mentioned: bool) -> Operation:
    if value is None:
        return Operation.NULL
    if previous is not None and value.casefold() == previous.casefold():
        return Operation.CARRYOVER
    return Operation.EXTRACT if mentioned else Operation.GENERATE


def find_mentions(passage: Passage, spelling: SlotSpelling, value: str) -> list[tuple[int, int]]:
    """The first and last token of each mention of a value, in the latest turn that has any."""
    mentions: list[tuple[int, int]] = []
    for utterance in reversed(passage.utterances):
        if mentions and utterance.speaker == "user":
            break
        piece = utterance.piece
        ranges = (piece.token_range(*characters) for characters in spelling.mentions(value, piece.text))
        mentions += [tokens for tokens in ranges if tokens]
    return mentions[:MAX_MENTIONS]


def label_turn(
    featuriser: Featuriser, passage: Passage, previous: Mapping[str, str], state: State
) -> dict[str, SlotLabel]:
    """The label of each filled slot. Every other slot is NULL."""
    labels = {}
    for name, value in state.items():
        slot, spelling, before = featuriser.schema[name], featuriser.lexicon.spellings[name], previous.get(name)
        if value == before:
            label = SlotLabel(Operation.CARRYOVER)
        elif slot.separator:
            label = _label_edits(passage, spelling, slot.items(before), slot.items(value))
        else:
            mentions = find_mentions(passage, spelling, value)
            label = SlotLabel(operation_label(before, value, bool(mentions)), mentions)
        if slot.verbatim and label.operation == Operation.GENERATE:
            # It was not said, so the best that the model can learn is to leave the slot alone.
            label = SlotLabel(Operation.CARRYOVER if before else Operation.NULL)
        labels[name] = label
    return labels


def _label_edits(passage: Passage, spelling: SlotSpelling, before: list[str], after: list[str]) -> SlotLabel:
    """EXTRACT if the text names every item that comes or goes. Otherwise the whole list is written anew."""
    edits = {item: Tag.ADDS for item in after if item not in before}
    edits |= {item: Tag.REMOVES for item in before if item not in after}
    if not edits:
        return SlotLabel(Operation.CARRYOVER)
    found = [find_mentions(passage, spelling, item) for item in edits]
    if not all(found) or len(edits) > MAX_EDITS:
        return SlotLabel(Operation.GENERATE)
    return SlotLabel(Operation.EXTRACT, [mentions[0] for mentions in found], list(edits.values()))


def make_examples(
    featuriser: Featuriser, turns: Sequence[tuple[Context, State]], generate_all: bool, decoders: Decoders = "both"
) -> Examples:
    schema, tokenizer = featuriser.schema, featuriser.tokenizer
    operations = np.full((len(turns), len(schema.slots)), Operation.NULL, np.int32)
    passages, targets = [], []
    for row, (context, state) in enumerate(turns):
        passages.append(featuriser.read(context))
        for slot, label in label_turn(featuriser, passages[-1], context.state, state).items():
            operation = label.operation
            if operation in (Operation.EXTRACT, Operation.GENERATE):
                operation = _ONLY_OPERATION.get(decoders, operation)
                taught = label if operation == Operation.EXTRACT else SlotLabel(operation)
                generated = operation == Operation.GENERATE or (generate_all and not schema[slot].verbatim)
                tokens = [*tokenizer.value_tokens(state[slot]), tokenizer.end_token] if generated else []
                targets.append(Target(row, schema.index[slot], taught, tokens))
            operations[row, schema.index[slot]] = operation
    mentions = MAX_EDITS if schema.has_lists else MAX_MENTIONS
    return as_examples(featuriser, passages, operations, targets, mentions, featuriser.lexicon.value_tokens)


def as_examples(
    featuriser: Featuriser,
    passages: Sequence[Passage],
    operations: Int[np.ndarray, "turn slot"],
    targets: Sequence[Target],
    mentions: int,
    tokens: int,
) -> Examples:
    """`targets` are in the order of their turns. Each gets room for this many mentions and tokens."""
    # The last target is blank. It fills the unused places in a batch's pool.
    rows, slots, labels, written = zip(*targets, Target(len(passages), 0, SlotLabel(Operation.NULL), []), strict=True)
    return Examples(
        featuriser.inputs(passages),
        operations,
        Targets(
            np.array(slots, np.int32),
            _padded([[start for start, _ in label.mentions] for label in labels], mentions),
            _padded([[end for _, end in label.mentions] for label in labels], mentions),
            _padded([label.tags for label in labels], mentions),
            _padded(written, tokens),
        ),
        np.searchsorted(rows, np.arange(len(passages) + 1)),
        np.array([featuriser.bucket(passage.length) for passage in passages]),
        sum(passage.truncated for passage in passages),
    )


def _padded(rows: Sequence[Sequence[int]], width: int) -> Int[np.ndarray, "row width"]:
    return np.array([[*row, *[PADDING] * width][:width] for row in rows], np.int32)
