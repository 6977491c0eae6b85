"""Finds phrases in text whatever their case, spacing and punctuation, in any script."""

import functools
import unicodedata
from collections.abc import Iterator
from itertools import accumulate

import regex

CharacterRange = tuple[int, int]

# Scripts written without spaces, where each character stands as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]"
# A number keeps its sign and separators, and symbols count as words, so that "-5", "1.5" and
# "C++" differ from "5", "15" and "C".
_WORD = regex.compile(
    rf"(?:(?<!\w)-(?=\d))?(?:{_LETTER}|(?<=\d)[.,:](?=\d))+|[^\s\p{{Pd}}\p{{Quotation_Mark}}.,;:!?()]",
    regex.VERSION1,
)
_NUMBER = regex.compile(r"\d+(?:[.,:]\d+)*")
_UNSPACED_LETTER = regex.compile(f"[{_UNSPACED}]")
_SPACED_LETTER = regex.compile(_LETTER, regex.VERSION1)


class Words:
    """A text's words, joined into a key that two spellings of the same phrase share."""

    def __init__(self, text: str) -> None:
        matches = list(_WORD.finditer(text))
        self.text = text
        self.ranges = [match.span() for match in matches]
        parts = [unicodedata.normalize("NFKC", match[0]).casefold() for match in matches]
        # Marking each number's end keeps "1 5" apart from "15".
        self.parts = [part + " " if part[-1].isdigit() else part for part in parts]
        self.key = "".join(self.parts)
        self._word_at = {offset: word for word, offset in enumerate(accumulate(map(len, self.parts), initial=0))}

    def find(self, key: str) -> Iterator[CharacterRange]:
        """Every run of whole words that has this key."""
        offset = self.key.find(key) if key else -1
        while offset >= 0:
            if offset in self._word_at and offset + len(key) in self._word_at:
                yield self.ranges[self._word_at[offset]][0], self.ranges[self._word_at[offset + len(key)] - 1][1]
            offset = self.key.find(key, offset + 1)

    def phrase_keys(self, max_words: int) -> list[str]:
        """The key of every run of up to `max_words` words."""
        return [key for first in range(len(self.parts)) for key in accumulate(self.parts[first : first + max_words])]

    def widen(self, start: int, end: int, within_words: bool = False) -> CharacterRange:
        """Grows a range until it cuts no word, or at least no number, and trims the spaces that tokenizers include."""
        for first, last in (match.span() for match in _NUMBER.finditer(self.text)) if within_words else self.ranges:
            if first < end and last > start:
                start, end = min(start, first), max(end, last)
        phrase = self.text[start:end]
        start += len(phrase) - len(phrase.lstrip())
        return start, start + len(phrase.strip())

    @property
    def edges(self) -> tuple[str, str]:
        """The punctuation before the first word and after the last."""
        return (self.text[: self.ranges[0][0]], self.text[self.ranges[-1][1] :]) if self.ranges else ("", "")


@functools.lru_cache(maxsize=2048)
def words_of(text: str) -> Words:
    return Words(text)


def find_within_words(phrase: str, text: str) -> Iterator[CharacterRange]:
    """Every place where the phrase stands, letter case aside, unless that would cut a number."""
    before = r"(?<!\d[.,:]?)" if phrase[:1].isdigit() else ""
    after = r"(?![.,:]?\d)" if phrase[-1:].isdigit() else ""
    # Compiling a pattern costs far more than this test.
    if phrase.casefold() in text.casefold():
        yield from (match.span() for match in regex.finditer(before + regex.escape(phrase) + after, text, regex.I))


def has_unspaced_letters(text: str) -> bool:
    return bool(_UNSPACED_LETTER.search(text))


def is_spaced_letter(character: str) -> bool:
    """Whether a character is a letter or digit of a script that puts spaces between words."""
    return bool(_SPACED_LETTER.fullmatch(character))
