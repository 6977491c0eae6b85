"""The official MultiWOZ 2.0, 2.1 and 2.4 releases."""

import itertools
import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dst_jax.dialogue import DONTCARE, Dialogue, State, Turn, is_empty
from dst_jax.errors import UserError
from dst_jax.input_pipeline.corpora.download import Download
from dst_jax.input_pipeline.corpora.files import DataFile, find_file

log = logging.getLogger(__name__)

_ORIGINAL = "https://raw.githubusercontent.com/budzianowski/multiwoz/fe0c8e65cfcd8462bd33c86e35f21addc84ca82b/data"
_REFINED = "https://raw.githubusercontent.com/smartyfh/MultiWOZ2.4/6807c1d85f547fcaae10494d26991d2d37c90a63/data"
RELEASES = {
    "2.0": Download(f"{_ORIGINAL}/MultiWOZ_2.0.zip", "4457555aff779b1e8140dca79e59bfed0832877c"),
    "2.1": Download(f"{_ORIGINAL}/MultiWOZ_2.1.zip", "c30d869f77e86fe2bf19245120e771f28cb32bfa"),
    "2.4": Download(f"{_REFINED}/MULTIWOZ2.4.zip", "e031162b461bddebc9c00ae83234387edde6d449"),
}

# The 30 slots of the five domains that the test split has.
SLOTS = {
    "attraction": ("area", "name", "type"),
    "hotel": (
        *("area", "internet", "name", "parking", "pricerange", "stars", "type"),
        *("book day", "book people", "book stay"),
    ),
    "restaurant": ("area", "food", "name", "pricerange", "book day", "book people", "book time"),
    "taxi": ("arriveby", "departure", "destination", "leaveat"),
    "train": ("arriveby", "day", "departure", "destination", "leaveat", "book people"),
}
_WAYS_NOT_TO_CARE = ("dont care", "don't care", "do not care")


def find_files(files: list[DataFile]) -> dict[str, DataFile] | None:
    """The dialogues and the two lists of held-out ids, or None if this is not a MultiWOZ release."""
    data = find_file(files, "data.json")
    dev, test = (find_file(files, f"{name}ListFile.txt", f"{name}ListFile.json") for name in ("val", "test"))
    if not (dev or test):
        return None
    if not (data and dev and test):
        raise UserError(f"{dev or test} belongs to MultiWOZ, which needs data.json, valListFile and testListFile.")
    return {"data": data, "dev": dev, "test": test}


def read_split(files: Mapping[str, DataFile], split: str) -> Iterator[Dialogue]:
    records = files["data"].json()
    # The lists hold one id per line, even where they are named .json.
    held_out = {name: "".join(files[name].lines()).split() for name in ("dev", "test")}
    excluded = {*held_out["dev"], *held_out["test"]}
    for name in held_out.get(split, (name for name in records if name not in excluded)):
        if name not in records:
            raise UserError(f"{files[split]} lists {name}, which is not in {files['data']}.")
        try:
            turns = tuple(_turns(records[name]["log"]))
        except (KeyError, TypeError, AttributeError) as error:
            raise UserError(f"{files['data']}: {name} is not in the MultiWOZ format ({error!r}).") from error
        if split == "train" and _lacks_some_labels(turns[:-1]):
            # With an utterance missing the speakers swap places, and nobody can mend a published release.
            log.warning("%s has replies with no metadata, so only the turns before them are used.", name)
            turns = tuple(itertools.takewhile(lambda turn: turn.state is not None, turns))
        yield Dialogue(name.removesuffix(".json"), turns)


def _lacks_some_labels(turns: Sequence[Turn]) -> bool:
    return 0 < sum(turn.state is None for turn in turns) < len(turns)


def _turns(utterances: Sequence[Mapping[str, Any]]) -> Iterator[Turn]:
    """A user turn's state is stored with the system's next reply, so a final user turn has none."""
    system = ""
    for user, reply in itertools.zip_longest(utterances[::2], utterances[1::2]):
        metadata = reply and reply.get("metadata")
        yield Turn(system, user["text"], _state(metadata) if metadata else None)
        system = reply["text"] if reply else ""


def _state(metadata: Mapping[str, Any]) -> State:
    state = {}
    for domain, slots in SLOTS.items():
        for part, prefix in (("semi", ""), ("book", "book ")):
            for name, label in metadata.get(domain, {}).get(part, {}).items():
                slot = prefix + name.lower()
                if slot in slots and not is_empty(value := label.strip().lower()) and value != "not mentioned":
                    state[f"{domain}-{slot}"] = DONTCARE if value in _WAYS_NOT_TO_CARE else value
    return state
