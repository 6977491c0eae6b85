"""The slots that a tracker fills, and their place in GeeX's hierarchy."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from dst_jax.errors import unknown_name


class SlotPath(NamedTuple):
    """One line through the ontology graph of GeeX figure 1."""

    domain: str
    intent: str
    slot: str

    @classmethod
    def of(cls, name: str) -> "SlotPath":
        """Reads "hotel-book day" as (hotel, book, day) and "size" as ("", inform, size)."""
        domain, rest = name.split("-", 1) if "-" in name[1:] else ("", name)
        if rest.startswith("book "):
            return cls(domain, "book", rest.removeprefix("book "))
        return cls(domain, "inform", rest)


@dataclass(frozen=True)
class Schema:
    slots: tuple[str, ...]

    @cached_property
    def paths(self) -> tuple[SlotPath, ...]:
        return tuple(SlotPath.of(name) for name in self.slots)

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.slots)}

    def require(self, names: Iterable[str]) -> None:
        """Refuses slot names that are not in the schema."""
        for name in names:
            if name not in self.index:
                raise unknown_name("slot", str(name), self.slots)
