"""Times of day, as people type them and as labels write them."""

import re
from collections.abc import Iterator

from dst_jax.input_pipeline.words import CharacterRange

LABEL = re.compile(r"([01]?\d|2[0-4]):[0-5]\d")
_TYPED = re.compile(
    r"(?<![\w:.])(?P<hour>\d\d?)(?:(?P<separator>[:.])(?P<minute>[0-5]\d))?(?:\s?(?P<half>[ap])\.?m)?(?![\w:])",
    re.IGNORECASE | re.ASCII,
)


def as_time(text: str) -> str | None:
    """Reads "7:30 pm" as "19:30"; None if the text is not plainly a time."""
    match = _TYPED.fullmatch(text)
    return _read(match) if match else None


def find_time(text: str, time: str) -> Iterator[CharacterRange]:
    """Every place where the text gives this "HH:MM" time."""
    return (match.span() for match in _TYPED.finditer(text) if _read(match) == time)


def _read(match: re.Match[str]) -> str | None:
    hour, half = int(match["hour"]), (match["half"] or "").lower()
    if hour > 24 or not (half or match["separator"] == ":"):
        return None
    if half and 1 <= hour <= 12:
        hour = hour % 12 + (12 if half == "p" else 0)
    return f"{hour:02}:{match['minute'] or '00'}"
