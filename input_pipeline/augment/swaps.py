"""Replaces values throughout a dialogue, so that a model must read them and cannot recall them."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dst_jax.config import AugmentConfig
from dst_jax.dialogue import DONTCARE, Dialogue, State, Turn
from dst_jax.input_pipeline.features import Featuriser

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


class ValueSwapper:
    def __init__(self, config: AugmentConfig, featuriser: Featuriser, train: Sequence[Dialogue]) -> None:
        self._config, self._featuriser = config, featuriser
        self._templates = [self._template(dialogue) for dialogue in train]
        uses: dict[str, Counter[str]] = defaultdict(Counter)
        for template in self._templates:
            for value, slot in template.slot_of_value.items():
                uses[slot][value] += 1
        values = {slot: featuriser.schema[slot].values or _trusted(counts) for slot, counts in uses.items()}
        self._replacements = {slot: known for slot, known in values.items() if len(known) >= MIN_VALUES_TO_SWAP}
        self._words = featuriser.tokenizer.plain_words()

    def dialogues(self, rng: random.Random) -> Iterator[Dialogue]:
        return (self._swapped(template, rng) for template in self._templates)

    def invent(self, value: str, rng: random.Random) -> str:
        """A value of the same shape: other digits, and one or two of its Latin-script words replaced."""
        value = re.sub(r"[0-9]", lambda _: rng.choice("0123456789"), value)
        for _ in range(rng.randint(1, 2)):
            if words := list(re.finditer(r"[A-Za-z]{3,}", value)):
                word = rng.choice(words)
                new = rng.choice(self._words) if self._words and rng.random() < 0.5 else _nonsense(rng)
                value = value[: word.start()] + (new if word[0].islower() else new.title()) + value[word.end() :]
        return value

    def _lookalike(self, slot: str, value: str, rng: random.Random) -> str:
        """Part of a value with another start or end: "acorn lodge" from "acorn guest house", "bicester"."""
        words = value.split()
        if len(words) > 1 and rng.random() < 0.5:
            words[rng.randrange(1, len(words)) :] = rng.choice(self._replacements[slot]).split()[-1:]
        else:
            word = max(words, key=len)
            cut = rng.randint(len(word) // 3, len(word) // 2)
            changed = rng.choice([_syllable(rng) + word[cut:], word[: len(word) - cut] + _syllable(rng)])
            words[words.index(word)] = changed
        new = " ".join(words)
        # One that is this close is a slip of the known value, and tracking corrects it.
        return new if self._featuriser.label(slot, new) == new else value

    def _template(self, dialogue: Dialogue) -> Template:
        spellings = self._featuriser.lexicon.spellings
        texts = [text for pair in dialogue.pairs for text in pair]
        first_seen: dict[str, tuple[str, int]] = {}
        for index, state in enumerate(dialogue.states):
            for slot, value in self._featuriser.schema.items(state):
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

    def _swapped(self, template: Template, rng: random.Random) -> Dialogue:
        swaps: dict[str, str] = {}
        for value, slot in template.slot_of_value.items():
            if slot in self._replacements and rng.random() < self._config.swap_values:
                new = rng.choice(self._replacements[slot])
                if rng.random() < self._config.invent_values and self._is_open(slot):
                    alike = self._config.lookalikes and rng.random() < self._config.lookalikes
                    new = self._lookalike(slot, new, rng) if alike else self.invent(new, rng)
                if new not in template.slot_of_value and new not in swaps.values():
                    swaps[value] = new

        def rewrite(text: str) -> str:
            for start, end, value in reversed(template.mentions[text]):
                if value in swaps:
                    new = swaps[value].title() if text[start:end].istitle() and value.islower() else swaps[value]
                    text = text[:start] + new + text[end:]
            return text

        def relabel(state: State) -> State:
            return self._featuriser.schema.map_items(state, lambda _, old: swaps.get(old, old)) if swaps else state

        turns = [
            Turn(rewrite(turn.system), rewrite(turn.user), relabel(state))
            for turn, state in zip(template.dialogue.turns, template.dialogue.states, strict=False)
        ]
        return Dialogue(template.dialogue.id, tuple(turns))

    def _is_open(self, slot: str) -> bool:
        spelling = self._featuriser.lexicon.spellings[slot]
        settled = spelling.usual and not self._config.invent_for_settled
        return not (self._featuriser.schema[slot].values or spelling.holds_times or settled)


def _trusted(uses: Counter[str]) -> list[str]:
    """A label that is used once may be a slip, unless most are, as order numbers would be."""
    recurring = {value: count for value, count in uses.items() if count >= MIN_DIALOGUES_PER_VALUE}
    return list(recurring if 2 * sum(recurring.values()) > uses.total() else uses)


def _longest_first(mentions: Iterator[Mention]) -> list[Mention]:
    """Of overlapping mentions keeps the longest, so that "cambridge belfry" is not also a town."""
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda mention: mention.start - mention.end):
        if all(mention.end <= other.start or other.end <= mention.start for other in kept):
            kept.append(mention)
    return sorted(kept)


def _nonsense(rng: random.Random) -> str:
    return "".join(_syllable(rng) for _ in range(rng.randint(2, 3)))


def _syllable(rng: random.Random) -> str:
    return rng.choice("bcdfghjklmnprstvwz") + rng.choice("aeiou") + rng.choice(["", "", "", "l", "n", "r", "s"])
