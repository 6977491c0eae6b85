"""Turns decoded tokens back into values, with the characters that were typed."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from dst_jax.batch import Tag
from dst_jax.dialogue import Span
from dst_jax.input_pipeline.features import Featuriser
from dst_jax.input_pipeline.near_misses import is_exact
from dst_jax.input_pipeline.passage import Passage, Piece
from dst_jax.input_pipeline.words import is_spaced_letter, words_of

SURE = 0.9

# Two letters before a full stop may be an abbreviation, as in "St. Ives".
_SENTENCE_END = re.compile(r"\w{3}[.?!]\s")


class Value(NamedTuple):
    text: str
    span: Span | None = None


def extracted_value(featuriser: Featuriser, passage: Passage, slot: str, first: int, last: int) -> Value:
    """The words from token `first` to `last`, in the slot's known spelling if they have one."""
    if said := said_between(passage, first, last, featuriser.lexicon.spellings[slot].within_words):
        return Value(featuriser.label(slot, said.words), said.span)
    # Only a turn with no words at all gives a span outside every utterance.
    return Value("")


def respelt_value(featuriser: Featuriser, slot: str, extracted: Value, generated: Value, probability: float) -> Value:
    """An unknown phrase gives way to a usual label that the generator is sure of: "südlich" to "süden"."""
    spelling = featuriser.lexicon.spellings[slot]
    if spelling.key(extracted.text) in spelling.labels or generated.text not in spelling.usual:
        return extracted
    is_rewording = probability > SURE and not (is_exact(extracted.text) or _is_namesake(extracted.text, generated.text))
    if is_rewording or _runs_on(extracted.text, spelling.usual):
        return Value(generated.text, extracted.span)
    return extracted


def _runs_on(phrase: str, labels: Sequence[str]) -> bool:
    """Whether a span has missed its end: it goes into another sentence, and is longer than any label."""
    return bool(_SENTENCE_END.search(phrase)) and len(phrase.split()) > max(len(label.split()) for label in labels)


def _is_namesake(phrase: str, label: str) -> bool:
    """Whether it shares a word with the label and has one of its own, as "Acorn Lodge" does beside "acorn house"."""
    # A single letter is what an apostrophe leaves, as in "London's".
    said, known = ({word for word in words_of(text).parts if len(word) > 1} for text in (phrase, label))
    return bool(said & known and said - known)


def edited_value(featuriser: Featuriser, passage: Passage, slot: str, previous: str, tags: Sequence[int]) -> Value:
    """The previous items without those that are tagged as removed, then the added ones. The span is the last edit's."""
    spelling, span = featuriser.lexicon.spellings[slot], None
    items = {spelling.key(featuriser.label(slot, item)): item for item in featuriser.schema[slot].items(previous)}
    for first, tag in enumerate(tags):
        if tag in (Tag.ADDS, Tag.REMOVES):
            last = first + len(list(itertools.takewhile(Tag.WITHIN.__eq__, tags[first + 1 :])))
            item, span = extracted_value(featuriser, passage, slot, first, last)
            if tag == Tag.REMOVES:
                items.pop(spelling.key(item), None)
            elif featuriser.schema[slot].allows(item):
                items.setdefault(spelling.key(item), item)
    return Value(featuriser.schema[slot].joined(items.values()), span)


def generated_value(
    featuriser: Featuriser, passage: Passage, slot: str, tokens: Sequence[int], sources: Sequence[int], text_length: int
) -> Value:
    """`sources` index the padded text, then the state; they are negative for tokens that were not copied."""
    first, last = sources[0], sources[-1]
    one_run = first >= 0 and list(sources) == list(range(first, last + 1))
    said = said_between(passage, first, last, featuriser.lexicon.spellings[slot].within_words) if one_run else None
    known = featuriser.label_of_tokens[slot].get(tuple(tokens))
    if said:
        # A known label may be only part of the word that it was copied from: "cheap" of "cheaply".
        phrase = known if known and said.cuts_a_word else said.words
    else:
        pieces = [utterance.piece for utterance in passage.utterances]
        pieces += [piece._replace(position=piece.position + text_length) for piece in passage.values.values()]
        phrase = known if known and not one_run else _spell(featuriser, pieces, tokens, sources)
    labelled = featuriser.schema.map_items({slot: phrase}, featuriser.label)
    return Value(labelled.get(slot, ""), said.span if said else None)


class Said(NamedTuple):
    words: str
    span: Span
    cuts_a_word: bool


def said_between(passage: Passage, first: int, last: int, within_words: bool = False) -> Said | None:
    """The whole words that these tokens are part of, if they lie in one utterance."""
    for speaker, turns_back, piece in passage.utterances:
        if piece.holds(first) and piece.holds(last):
            cut_start, cut_end = piece.character_range(first, last)
            start, end = words_of(piece.text).widen(cut_start, cut_end, within_words)
            return Said(
                piece.text[start:end], Span(speaker, start, end, turns_back), start < cut_start or end > cut_end
            )
    return None


def _spell(featuriser: Featuriser, pieces: Sequence[Piece], tokens: Sequence[int], sources: Sequence[int]) -> str:
    """Joins tokens. Copied ones get their characters back, and neighbours what stood between them."""
    decode, text = featuriser.tokenizer.decode, ""
    for index, source in enumerate(sources):
        if tokens[index] == featuriser.tokenizer.space_token:
            text += " "
            continue
        piece = next((piece for piece in pieces if piece.holds(source)), None)
        if piece and index and sources[index - 1] == source - 1 and piece.holds(source - 1):
            _, written_up_to = piece.character_range(source - 1, source - 1)
            text += piece.text[written_up_to : piece.character_range(source, source)[1]]
            continue
        added = decode(tokens[: index + 1]).removeprefix(decode(tokens[:index]))
        characters = (piece.text[slice(*piece.character_range(source, source))] if piece else added).strip()
        between_words = added.startswith(" ") and is_spaced_letter(text[-1:]) and is_spaced_letter(characters[:1])
        text += " " * between_words + characters
    return text.strip()
