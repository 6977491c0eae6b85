"""Recognises the format of one file, and reads its dialogues."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from dst_jax.config.data import Labels
from dst_jax.dialogue import Dialogue
from dst_jax.errors import UserError
from dst_jax.input_pipeline.corpora import convlab, crosswoz, jsonl, multiwoz, schema_guided, table, woz
from dst_jax.input_pipeline.corpora.files import DataFile
from dst_jax.input_pipeline.corpora.records import read_records

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv")


class _Published(NamedTuple):
    name: str
    recognises: Callable[[dict[str, Any]], bool]
    dialogues: Callable[[Any], Iterator[Dialogue]]
    rule: Callable[[Any], str]


_PUBLISHED = (
    _Published("MultiWOZ", multiwoz.recognises, multiwoz.dialogues, lambda _: "trade"),
    _Published("WOZ 2.0", woz.recognises, woz.dialogues, lambda _: "woz"),
    _Published("CrossWOZ", crosswoz.recognises, crosswoz.dialogues, lambda _: "crosswoz"),
    _Published("Schema-Guided Dialogue", schema_guided.recognises, schema_guided.dialogues, schema_guided.rule),
    _Published("ConvLab-3", convlab.recognises, convlab.dialogues, convlab.rule),
)


def read_dialogues(file: DataFile, labels: Labels) -> Iterator[Dialogue]:
    """Passes over the file once, so it may be a pipe."""
    is_json, lines = _open(file)
    dialogues = _json_dialogues(file, lines, labels) if is_json else table.read_dialogues(file, lines, labels)
    if (first := next(dialogues, None)) is None:
        raise UserError(f"{file} has no dialogues.")
    return itertools.chain([first], dialogues)


def scoring_rule(file: DataFile) -> str:
    is_json, lines = _open(file)
    record = next((record for _, record in read_records(file, lines)), None) if is_json else None
    return published.rule(record) if (published := _recognise(record)) else "exact"


def _open(file: DataFile) -> tuple[bool, Iterator[str]]:
    """Whether the file is JSON, and its lines."""
    lines, start = file.lines(), []
    for line in lines:
        start.append(line)
        if line.strip():
            opens_like_json = line.lstrip().startswith(("{", "[")) and file.suffix not in TABLE_SUFFIXES
            return opens_like_json or file.suffix in JSON_SUFFIXES, itertools.chain(start, lines)
    raise UserError(f"{file} is empty.")


def _recognise(record: Any) -> _Published | None:
    return next((form for form in _PUBLISHED if isinstance(record, dict) and form.recognises(record)), None)


def _json_dialogues(file: DataFile, lines: Iterator[str], labels: Labels) -> Iterator[Dialogue]:
    published = None
    for index, (line, record) in enumerate(read_records(file, lines)):
        published = published if index else _recognise(record)
        try:
            if published:
                yield from published.dialogues(record)
            else:
                yield jsonl.parse_dialogue(record, f"{file.name}:{index + 1}", labels)
        except UserError as error:
            raise file.error(line, error) from error
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            if not published:
                raise
            raise file.error(line, f"not in the {published.name} format ({error!r}).") from error
