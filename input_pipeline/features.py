"""The one featuriser, shared by training, evaluation and live tracking."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dst_jax.batch import PADDING, Inputs, Role
from dst_jax.config import FeatureConfig
from dst_jax.dialogue import Context, Dialogue
from dst_jax.input_pipeline.endings import Endings
from dst_jax.input_pipeline.near_misses import NearMisses
from dst_jax.input_pipeline.passage import Passage, lay_out_text, lay_out_values
from dst_jax.input_pipeline.spelling import SlotSpelling, learn_spellings
from dst_jax.input_pipeline.tokenizer import Tokenizer
from dst_jax.schema import Schema

MAX_VALUE_TOKENS = 64
MAX_STATE_TOKENS = 512


@dataclass(frozen=True)
class Lexicon:
    """What the training split says about values. It is saved with the model."""

    spellings: dict[str, SlotSpelling]
    value_vocabulary: tuple[int, ...]
    value_tokens: int
    """Room for one value, with its end marker."""
    state_tokens: int
    """Room for all the values of a state, with their end markers."""


def learn_lexicon(train: Sequence[Dialogue], schema: Schema, tokenizer: Tokenizer, config: FeatureConfig) -> Lexicon:
    states = [state for dialogue in train for state in dialogue.states]
    pairs = {pair for state in states for pair in state.items()}
    pairs |= {(slot.name, value) for slot in schema.declared for value in slot.value_of_phrase.values()}
    tokens = {value: tokenizer.value_tokens(value) for _, value in pairs}
    writable = [tokens[value] for slot, value in pairs if not schema[slot].verbatim]
    longest_state = max(sum(len(tokens[value]) + 1 for value in state.values()) for state in states)
    return Lexicon(
        spellings=learn_spellings(train, schema, config.learn_spellings),
        value_vocabulary=tuple(sorted({tokenizer.end_token}.union(*writable))),
        value_tokens=min(max(map(len, writable), default=0) + 1, MAX_VALUE_TOKENS),
        state_tokens=max(min(longest_state, MAX_STATE_TOKENS), 2 * len(schema.slots)),
    )


@dataclass(frozen=True)
class Featuriser:
    config: FeatureConfig
    schema: Schema
    tokenizer: Tokenizer
    lexicon: Lexicon

    def read(self, context: Context) -> Passage:
        utterances, truncated = lay_out_text(
            context, self.tokenizer, max(self.config.lengths), self.config.context_tokens
        )
        # In the schema's order, so that the order of the caller's dictionary changes nothing.
        values = {slot: context.state[slot] for slot in self.schema.slots if slot in context.state}
        return Passage(utterances, lay_out_values(values, self.tokenizer, self.lexicon.state_tokens), truncated)

    def bucket(self, length: int) -> int:
        return min(bucket for bucket in self.config.lengths if bucket >= length)

    def inputs(self, passages: Sequence[Passage], at_least: int = 0) -> Inputs:
        """Pads the passages' text to the smallest bucket that holds them all."""
        text_shape = len(passages), self.bucket(max(at_least, *(passage.length for passage in passages)))
        state_shape = len(passages), self.lexicon.state_tokens
        text_tokens, text_roles = np.zeros(text_shape, np.int32), np.full(text_shape, PADDING, np.int32)
        state_tokens, state_slots = np.zeros(state_shape, np.int32), np.full(state_shape, PADDING, np.int32)
        end = self.tokenizer.end_token
        for row, passage in enumerate(passages):
            tokens, roles = [self.tokenizer.start_token], [Role.MARKER.value]
            for utterance in passage.utterances:
                tokens += [*utterance.piece.tokens.ids, end]
                roles += [utterance.role.value] * len(utterance.piece.tokens.ids) + [Role.MARKER.value]
            text_tokens[row, : len(tokens)], text_roles[row, : len(tokens)] = tokens, roles

            tokens, slots = [], []
            for slot, piece in passage.values.items():
                tokens += [*piece.tokens.ids, end]
                slots += [self.schema.index[slot]] * (len(piece.tokens.ids) + 1)
            state_tokens[row, : len(tokens)], state_slots[row, : len(tokens)] = tokens, slots
        return Inputs(text_tokens, text_roles, state_tokens, state_slots)

    def label(self, slot: str, phrase: str) -> str:
        """What a decoded phrase stands for: a known spelling, its stem, a usual label that it nearly is, or itself."""
        spelling = self.lexicon.spellings[slot]
        for mend in (self._endings[slot].without_ending, self._near_misses[slot].label):
            if spelling.key(phrase) not in spelling.labels:
                phrase = mend(phrase) or phrase
        return spelling.label(phrase)

    @cached_property
    def _endings(self) -> dict[str, Endings]:
        return {slot: Endings(spelling.labels) for slot, spelling in self.lexicon.spellings.items()}

    @cached_property
    def _near_misses(self) -> dict[str, NearMisses]:
        def is_word(word: str) -> bool:
            return len(self.tokenizer.encode(word).ids) == 1

        return {slot: NearMisses(spelling.usual, is_word) for slot, spelling in self.lexicon.spellings.items()}

    @cached_property
    def label_of_tokens(self) -> dict[str, dict[tuple[int, ...], str]]:
        """For each slot, its known labels by their tokens."""
        return {
            slot: {tuple(self.tokenizer.value_tokens(label)): label for label in spelling.labels.values()}
            for slot, spelling in self.lexicon.spellings.items()
        }
