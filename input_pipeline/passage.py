"""Lays a turn's text and previous state out as tokens, keeping the way back to the characters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dst_jax.batch import Role
from dst_jax.dialogue import Context, Speaker
from dst_jax.input_pipeline.tokenizer import Tokenizer, Tokens
from dst_jax.input_pipeline.words import CharacterRange

# The start marker, and the end markers of the system's and the user's utterances.
MARKERS = 3


class Piece(NamedTuple):
    """The tokens that are kept of one utterance or previous value. An end marker follows them."""

    text: str
    tokens: Tokens
    position: int
    """Where the first token stands in its sequence."""

    def token_range(self, start: int, end: int) -> tuple[int, int] | None:
        """The positions of the first and last token of these characters, if all of them were kept."""
        ranges = self.tokens.ranges
        inside = [index for index, (first, last) in enumerate(ranges) if first < end and last > start]
        if not inside or ranges[inside[0]][0] > start or ranges[inside[-1]][1] < end:
            return None
        return self.position + inside[0], self.position + inside[-1]

    def character_range(self, first: int, last: int) -> CharacterRange:
        return self.tokens.ranges[first - self.position][0], self.tokens.ranges[last - self.position][1]

    def holds(self, position: int) -> bool:
        return 0 <= position - self.position < len(self.tokens.ids)


class Utterance(NamedTuple):
    speaker: Speaker
    turns_back: int
    piece: Piece

    @property
    def role(self) -> Role:
        if self.speaker == "user":
            return Role.EARLIER_USER if self.turns_back else Role.USER
        return Role.EARLIER_SYSTEM if self.turns_back else Role.SYSTEM


@dataclass(frozen=True)
class Passage:
    """What a model reads of one turn."""

    utterances: list[Utterance]
    """Oldest first, ending with the system's and the user's of this turn."""
    values: dict[str, Piece]
    truncated: bool
    """Whether any of this turn's own text was left out."""

    @property
    def length(self) -> int:
        last = self.utterances[-1].piece
        return last.position + len(last.tokens.ids) + 1


def lay_out_text(
    context: Context, tokenizer: Tokenizer, max_tokens: int, context_tokens: int
) -> tuple[list[Utterance], bool]:
    """Gives the room to the user first, then to the system, then to earlier turns, latest first."""
    user, system = tokenizer.encode(context.user), tokenizer.encode(context.system)
    kept_user = _head(user, max_tokens - MARKERS)
    # The system's question comes at its end.
    kept_system = _tail(system, max_tokens - MARKERS - len(kept_user.ids))
    kept: list[tuple[Speaker, int, str, Tokens]] = [
        ("user", 0, context.user, kept_user),
        ("system", 0, context.system, kept_system),
    ]
    room = context_tokens - MARKERS - len(user.ids) - len(system.ids)
    for speaker, turns_back, text in _latest_first(context.history):
        if room <= 1:
            break
        if (tokens := _tail(tokenizer.encode(text), room - 1)).ids:
            kept.append((speaker, turns_back, text, tokens))
            room -= len(tokens.ids) + 1

    utterances, position = [], 1
    for speaker, turns_back, text, tokens in reversed(kept):
        utterances.append(Utterance(speaker, turns_back, Piece(text, tokens, position)))
        position += len(tokens.ids) + 1
    return utterances, MARKERS + len(user.ids) + len(system.ids) > max_tokens


def lay_out_values(values: dict[str, str], tokenizer: Tokenizer, max_tokens: int) -> dict[str, Piece]:
    """Shortens the longest values if they do not all fit. Only the model's view of them is shortened."""
    encoded = {slot: tokenizer.encode(value) for slot, value in values.items()}
    lengths = [len(tokens.ids) for tokens in encoded.values()]
    limit = min(max(lengths, default=0), max_tokens)
    while sum(min(length, limit) + 1 for length in lengths) > max_tokens:
        limit -= 1
    pieces, position = {}, 0
    for slot, tokens in encoded.items():
        pieces[slot] = Piece(values[slot], _head(tokens, limit), position)
        position += len(pieces[slot].tokens.ids) + 1
    return pieces


def _latest_first(history: Sequence[tuple[str, str]]) -> Iterator[tuple[Speaker, int, str]]:
    for turns_back, (system, user) in enumerate(reversed(history), start=1):
        yield "user", turns_back, user
        yield "system", turns_back, system


def _head(tokens: Tokens, count: int) -> Tokens:
    return Tokens(tokens.ids[:count], tokens.ranges[:count])


def _tail(tokens: Tokens, count: int) -> Tokens:
    first = max(len(tokens.ids) - count, 0)
    return Tokens(tokens.ids[first:], tokens.ranges[first:])
