"""The strings inside some JSON, and where each one is."""

from collections.abc import Callable
from typing import Any

Place = tuple[str | int, ...]


def map_text(value: Any, change: Callable[[str, Place], Any], place: Place = ()) -> Any:
    """A copy of some JSON with each of its strings changed."""
    if isinstance(value, dict):
        return {key: map_text(item, change, (*place, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [map_text(item, change, (*place, index)) for index, item in enumerate(value)]
    return change(value, place) if isinstance(value, str) else value


def texts_in(value: Any) -> list[tuple[str, Place]]:
    found: list[tuple[str, Place]] = []
    map_text(value, lambda text, place: found.append((text, place)))
    return found
