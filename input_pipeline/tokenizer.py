"""Splits text into tokens that remember which characters they came from."""

import functools
import re
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import tokenizers
from tokenizers import decoders, models, normalizers, pre_tokenizers, processors

from dst_jax.dialogue import Dialogue
from dst_jax.input_pipeline.words import CharacterRange, has_unspaced_letters

MIN_WORD_COUNT = 2

_NORMALIZER, _SPLITTER = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
# "▁" and "Ġ" are how tokenizers write the space before a word.
_PUNCTUATION = pre_tokenizers.Split(tokenizers.Regex('[▁Ġ]?[.,;:!?()"。，、！？]'), "isolated")  # noqa: RUF001


class Tokens(NamedTuple):
    ids: list[int]
    ranges: list[CharacterRange]


class Tokenizer:
    def __init__(self, definition: str) -> None:
        """`definition` is the content of a Hugging Face `tokenizer.json`."""
        self.definition = definition
        self._backend = tokenizers.Tokenizer.from_str(definition)
        # Sentence-transformers files switch both of these on.
        self._backend.no_padding()
        self._backend.no_truncation()
        # A user who types "[SEP]" has typed five characters.
        self._backend.encode_special_tokens = True
        if isinstance(self._backend.pre_tokenizer, pre_tokenizers.ByteLevel):
            # Otherwise a value alone has other tokens than it has inside a sentence.
            self._backend.pre_tokenizer.add_prefix_space = True
        # A span is made of whole tokens, and some vocabularies have "12." or "€." as one.
        splitters = filter(None, [self._backend.pre_tokenizer, _PUNCTUATION])
        self._backend.pre_tokenizer = pre_tokenizers.Sequence(list(splitters))
        self.start_token, self.end_token = self._backend.encode("").ids
        # No value holds the start marker, so it is free to mean something else there.
        self.space_token = self.start_token
        # Beyond naming the markers it only trims offsets, wrongly so once a space is prefixed.
        self._backend.post_processor = None
        self.size: int = self._backend.get_vocab_size()
        # An utterance is read again as each later turn's history, and a value as each later state.
        self.encode = functools.lru_cache(maxsize=2048)(self._encode)

    def __reduce__(self) -> tuple[type[Tokenizer], tuple[str]]:
        return Tokenizer, (self.definition,)

    def _encode(self, text: str) -> Tokens:
        encoding = self._backend.encode(text, add_special_tokens=False)
        return Tokens(encoding.ids, encoding.offsets)

    def value_tokens(self, value: str) -> list[int]:
        """What the generator writes. In a script without spaces nothing else would tell where a value has one."""
        parts = value.split() if has_unspaced_letters(value) else [value]
        return [token for part in parts for token in (self.space_token, *self.encode(part).ids)][1:]

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._backend.decode(list(ids))).strip()

    @property
    def vocabulary(self) -> dict[str, int]:
        return dict(self._backend.get_vocab())

    def plain_words(self) -> list[str]:
        """The lower-case Latin-script words that are one token each."""
        texts = (text.strip() for text in self._backend.decode_batch([[token] for token in range(self.size)]))
        return sorted({text for text in texts if re.fullmatch("[a-z]{4,}", text)})


def texts_of(dialogues: Iterable[Dialogue]) -> list[str]:
    """What is said in each turn, and the values of its state."""
    turns = (turn for dialogue in dialogues for turn in dialogue.turns)
    return [text for turn in turns for text in (turn.system, turn.user, *(turn.state or {}).values())]


def plain_words_in(text: str) -> list[str]:
    """The words as `tokenizer_from_texts` spells them: in lower case, and without accents."""
    return [word for word, _ in _SPLITTER.pre_tokenize_str(_NORMALIZER.normalize_str(text))]


def tokenizer_from_texts(texts: Iterable[str], words: Iterable[str] = ()) -> Tokenizer:
    """Builds word pieces from these words, the texts' repeated words, and single characters.

    The library's own trainer breaks ties at random, which would make runs unrepeatable.
    """
    counts = Counter(word for text in texts for word in plain_words_in(text))
    characters = set(string.ascii_lowercase + string.digits + string.punctuation).union(*counts)
    pieces = {word for word, count in counts.items() if count >= MIN_WORD_COUNT}.union(words)
    pieces |= characters | {f"##{character}" for character in characters}
    vocabulary = {piece: index for index, piece in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *sorted(pieces)])}

    backend = tokenizers.Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    backend.normalizer, backend.pre_tokenizer, backend.decoder = _NORMALIZER, _SPLITTER, decoders.WordPiece()
    backend.post_processor = processors.BertProcessing(("[SEP]", vocabulary["[SEP]"]), ("[CLS]", vocabulary["[CLS]"]))
    return Tokenizer(backend.to_str())
