"""Takes a grammatical ending off a phrase, where a slot's labels show that they leave it out."""

from collections import Counter
from collections.abc import Mapping

from dst_jax.input_pipeline.words import words_of

MAX_ENDING_LETTERS = 3
MIN_LABELS_PER_ENDING = 3
# An unknown word loses an ending only after the letters that it was seen to follow: "-isch" in German.
LETTERS_BEFORE = 3


class Endings:
    def __init__(self, labels: Mapping[str, str]) -> None:
        """`labels` maps the key of each known phrase to its label."""
        self._known = labels
        stems = {key: words_of(label).key for key, label in labels.items()}
        pairs = [(stem, key[len(stem) :]) for key, stem in stems.items() if key.startswith(stem)]
        pairs = [(stem, ending) for stem, ending in pairs if ending.isalpha() and len(ending) <= MAX_ENDING_LETTERS]
        self._after_known = _habits(Counter(ending for _, ending in pairs))
        self._after_letters = _habits(Counter((stem[-LETTERS_BEFORE:], ending) for stem, ending in pairs))

    def without_ending(self, phrase: str) -> str | None:
        for length in range(1, MAX_ENDING_LETTERS + 1):
            stem, ending = phrase[:-length], phrase[-length:].casefold()
            key = words_of(stem).key
            is_known = key in self._known and ending in self._after_known
            if is_known or (key[-LETTERS_BEFORE:], ending) in self._after_letters:
                return stem
        return None


def _habits[Habit](labels_with: Counter[Habit]) -> set[Habit]:
    return {habit for habit, count in labels_with.items() if count >= MIN_LABELS_PER_ENDING}
