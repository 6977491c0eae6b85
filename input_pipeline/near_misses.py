"""Recognises a usual label in a misspelt or shortened phrase, and leaves a new name alone."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from rapidfuzz.distance import OSA

from dst_jax.input_pipeline.words import words_of

# A phrase may be one edit away for each of these lengths that it reaches. "Bicester" is two from "Leicester".
LETTERS_FOR_AN_EDIT = (6, 11, 18)
# A word in this many of a slot's labels, such as "the" or "restaurant", does not tell them apart.
MIN_LABELS_PER_FILLER = 4


def is_exact(phrase: str) -> bool:
    """In a code, a number or an address, every character is meant."""
    return bool(re.search(r"[\d@]", phrase))


class NearMisses:
    def __init__(self, labels: Sequence[str], is_word: Callable[[str], bool]) -> None:
        """`labels` has the commonest first. `is_word` says whether a word is spelt as some real word is."""
        self._words = {label: words_of(label).parts for label in labels}
        self._is_word = is_word
        uses = Counter(word for words in self._words.values() for word in set(words))
        self._fillers = {word for word, count in uses.items() if count >= MIN_LABELS_PER_FILLER}

    def label(self, phrase: str) -> str | None:
        if is_exact(phrase):
            return None
        said = words_of(phrase).parts
        return self._misspelt(said) or self._shortened(said)

    def _misspelt(self, said: list[str]) -> str | None:
        letters = "".join(said)
        allowed = sum(len(letters) >= length for length in LETTERS_FOR_AN_EDIT)
        edits = {
            label: count
            for label, words in self._words.items()
            if (count := OSA.distance(letters, "".join(words), score_cutoff=allowed)) <= allowed
            and not self._has_another_word(said, words)
        }
        return min(edits, key=edits.__getitem__, default=None)

    def _has_another_word(self, said: list[str], words: list[str]) -> bool:
        """A real word is no slip: "North House" is not "worth house". A plural or possessive ending is."""
        stems = {word.removesuffix("s") for word in words}
        return any(self._is_word(word) and word.removesuffix("s") not in stems for word in said)

    def _shortened(self, said: list[str]) -> str | None:
        """The one label that says the same with more fillers."""
        found = [
            label
            for label, words in self._words.items()
            if self._core(words) == self._core(said) != [] and set(said) < set(words)
        ]
        return found[0] if len(found) == 1 else None

    def _core(self, words: list[str]) -> list[str]:
        return [word for word in words if word not in self._fillers]
