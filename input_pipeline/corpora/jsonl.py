"""Our own format: JSON Lines, with one dialogue on each line."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

from dst_jax.dialogue import Dialogue, State, Turn, check_text, is_empty
from dst_jax.errors import UserError
from dst_jax.files import atomic_write
from dst_jax.input_pipeline.corpora.files import DataFile


class _Decimal(float):
    """Remembers how it was written, since the label 1.50 is not the label 1.5."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number


def read_dialogues(file: DataFile) -> Iterator[Dialogue]:
    """Reads a line at a time. A dialogue with no id is named after its file and line."""
    record = None
    for number, line in enumerate(file.lines(), start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line, parse_float=_Decimal, object_pairs_hook=_without_repeats)
            yield _dialogue(record, f"{file.name}:{number}")
        except json.JSONDecodeError as error:
            raise UserError(
                f"{file}, line {number}: not valid JSON ({error.msg}, column {error.colno}). "
                "Each line must hold one whole dialogue."
            ) from error
        except (ValueError, RecursionError) as error:
            raise UserError(f"{file}, line {number}: {error}") from error
    if record is None:
        raise UserError(f"{file} is empty.")


def format_dialogue(dialogue: Dialogue) -> str:
    turns = [
        {"system": turn.system, "user": turn.user, **turn.extras}
        | ({} if turn.state is None else {"state": turn.state})
        for turn in dialogue.turns
    ]
    return json.dumps({"id": dialogue.id, **dialogue.extras, "turns": turns}, ensure_ascii=False)


def write_dialogues(path: Path, dialogues: Iterable[Dialogue]) -> None:
    with atomic_write(path) as file:
        file.writelines(f"{format_dialogue(dialogue)}\n" for dialogue in dialogues)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise UserError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is given twice.")
    return record


def _dialogue(record: Any, default_id: str) -> Dialogue:
    if not isinstance(record, dict) or not isinstance(record.get("turns"), list):
        raise UserError('expected an object like {"id": "d1", "turns": [{"system": "", "user": "Hello"}]}.')
    turns = tuple(_turn(turn, f"turn {number}") for number, turn in enumerate(record.pop("turns"), start=1))
    # The id stays among the extras too, so that a number is written back as a number.
    return Dialogue(_text(record.get("id"), "the id") or default_id, turns, record)


def _turn(record: Any, place: str) -> Turn:
    if not isinstance(record, dict) or "user" not in record:
        raise UserError(f'{place} must be an object with a "user" field.')
    for name in record:
        if name not in (fields := ("system", "user", "state")) and name.strip().lower() in fields:
            raise UserError(f"{place} has the field {name!r}. Write it as {name.strip().lower()!r}.")
    system, user = (_text(record.pop(speaker, None), f"{place}'s {speaker!r}") for speaker in ("system", "user"))
    return Turn(system, user, _state(record.pop("state", None), place), record)


def _state(record: Any, place: str) -> State | None:
    if record is None:
        return None
    if not isinstance(record, dict):
        raise UserError(f"{place}'s 'state' must be an object from slot names to values.")
    values = {
        check_text(slot, f"{place}'s slot name").strip(): _text(value, f"{place}'s slot {slot!r}").strip()
        for slot, value in record.items()
    }
    return {slot: value for slot, value in values.items() if not is_empty(value)}


def _text(value: Any, place: str) -> str:
    if value is None:
        return ""
    if isinstance(value, _Decimal):
        return value.text
    return json.dumps(value) if isinstance(value, int) else check_text(value, place)
