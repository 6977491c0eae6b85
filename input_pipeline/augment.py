"""Varies the training turns in every epoch, so that a model must read values, not recall them."""

import dataclasses
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dst_jax.config import AugmentConfig
from dst_jax.dialogue import DONTCARE, Context, Dialogue, State, Turn
from dst_jax.input_pipeline.features import Featuriser
from dst_jax.input_pipeline.labels import find_mentions

# Slots with fewer values hold everyday words ("hotel", "2"), which the text also uses in other senses.
MIN_VALUES_TO_SWAP = 12
MIN_DIALOGUES_PER_VALUE = 2


class Mention(NamedTuple):
    start: int
    end: int
    value: str


class Template(NamedTuple):
    """A dialogue, with the places where its replaceable values are said."""

    dialogue: Dialogue
    slot_of_value: dict[str, str]
    mentions: dict[str, list[Mention]]
    """By the text of the utterance."""


class Augmenter:
    def __init__(self, config: AugmentConfig, featuriser: Featuriser, train: Sequence[Dialogue]) -> None:
        self._config, self._featuriser = config, featuriser
        self._templates = [self._template(dialogue) for dialogue in train]
        counts = Counter(pair for template in self._templates for pair in template.slot_of_value.items())
        values = defaultdict(list)
        for (value, slot), count in counts.items():
            if count >= MIN_DIALOGUES_PER_VALUE:
                values[slot].append(value)
        self._replacements = {slot: known for slot, known in values.items() if len(known) >= MIN_VALUES_TO_SWAP}

    def turns(self, rng: random.Random) -> Iterator[tuple[Context, State]]:
        """Every training turn once, in order, each with the state that it leads to."""
        for template in self._templates:
            state_before_last: State = {}
            for context, state in self._swap_values(template, rng).labelled_contexts():
                yield self._vary_context(context, state_before_last, state, rng), state
                state_before_last = dict(context.state)

    def _template(self, dialogue: Dialogue) -> Template:
        spellings = self._featuriser.lexicon.spellings
        texts = [text for pair in dialogue.pairs for text in pair]
        first_seen: dict[str, tuple[str, int]] = {}
        for index, state in enumerate(dialogue.states):
            for slot, value in state.items():
                first_seen.setdefault(value, (slot, index))
        first_seen.pop(DONTCARE, None)

        mentions = {
            text: _longest_first(
                Mention(start, end, value)
                for value, (slot, _) in first_seen.items()
                for start, end in spellings[slot].mentions(value, text)
            )
            for text in texts
        }
        # A value that was labelled before anyone said it could not be guessed once replaced.
        slot_of_value = {
            value: slot
            for value, (slot, index) in first_seen.items()
            if any(mention.value == value for text in texts[: 2 * index + 2] for mention in mentions[text])
        }
        return Template(dialogue, slot_of_value, mentions)

    def _swap_values(self, template: Template, rng: random.Random) -> Dialogue:
        swaps: dict[str, str] = {}
        for value, slot in template.slot_of_value.items():
            if slot in self._replacements and rng.random() < self._config.swap_values:
                new = rng.choice(self._replacements[slot])
                if rng.random() < self._config.invent_values and not self._holds_times(slot):
                    new = _invent(new, rng)
                if new not in template.slot_of_value and new not in swaps.values():
                    swaps[value] = new

        def rewrite(text: str) -> str:
            for start, end, value in reversed(template.mentions[text]):
                if value in swaps:
                    new = swaps[value].title() if text[start:end].istitle() and value.islower() else swaps[value]
                    text = text[:start] + new + text[end:]
            return text

        turns = [
            Turn(rewrite(turn.system), rewrite(turn.user), {slot: swaps.get(old, old) for slot, old in state.items()})
            for turn, state in zip(template.dialogue.turns, template.dialogue.states, strict=False)
        ]
        return Dialogue(template.dialogue.id, tuple(turns))

    def _holds_times(self, slot: str) -> bool:
        return self._featuriser.lexicon.spellings[slot].holds_times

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


def _longest_first(mentions: Iterator[Mention]) -> list[Mention]:
    """Of overlapping mentions keeps the longest, so that "cambridge belfry" is not also a town."""
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda mention: mention.start - mention.end):
        if all(mention.end <= other.start or other.end <= mention.start for other in kept):
            kept.append(mention)
    return sorted(kept)


def _invent(value: str, rng: random.Random) -> str:
    """A value of the same shape: other digits, and one Latin-script word made up."""
    value = re.sub(r"[0-9]", lambda _: rng.choice("0123456789"), value)
    words = list(re.finditer(r"[A-Za-z]{3,}", value))
    if not words:
        return value
    word = rng.choice(words)
    syllables = (
        rng.choice("bcdfghjklmnprstvwz") + rng.choice("aeiou") + rng.choice(["", "", "", "l", "n", "r", "s"])
        for _ in range(rng.randint(2, 3))
    )
    invented = "".join(syllables)
    return value[: word.start()] + (invented if word[0].islower() else invented.title()) + value[word.end() :]
