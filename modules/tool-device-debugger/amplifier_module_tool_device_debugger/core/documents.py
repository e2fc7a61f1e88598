"""Reading and walking structured text from outside, which may have any shape and depth."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

# Structured text from outside, which may have any shape and any depth.

T = TypeVar("T")
Json = dict[str, Any]  # a JSON object

MAX_DEPTH = 100
MAX_VALUES = 5_000_000
# What comes of walking a document as if it had the usual shape, when it has another.
MISSHAPEN = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def typed(value: object, kind: type[T]) -> T:
    """The value, so that one of the wrong type fails in its parser and not far from it."""
    if not isinstance(value, kind):
        raise TypeError(f"a {type(value).__name__} stands where a {kind.__name__} belongs")
    return value


def dig(value: Any, *keys: str) -> Any:
    """What is at a path of keys, or None wherever the shape is not as expected."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def check_extent(root: T, children: Callable[[T], Iterable[T]], most: int = MAX_VALUES) -> None:
    """Raises ValueError unless it can be walked. A value counts each time it is referred to."""
    pending, count = [(root, 1)], 0
    while pending:
        node, depth = pending.pop()
        count += 1
        if depth > MAX_DEPTH or count > most:
            raise ValueError(f"it exceeds {MAX_DEPTH} levels or {most:,} values")
        pending += ((child, depth + 1) for child in children(node))


def parse_plist(data: bytes) -> Any:
    """An XML or binary property list. Raises only ValueError."""
    import plistlib

    form = plistlib.FMT_BINARY if data.startswith(b"bplist") else plistlib.FMT_XML
    try:
        value = plistlib.loads(data, fmt=form)
    except Exception as error:  # plistlib lets its parsers' own errors through
        raise ValueError(str(error)) from None
    # A binary one can refer to a list twice at each level, and so be small and yet endless.
    check_extent(value, _items, min(MAX_VALUES, 20 * len(data)))
    return value


def _items(value: Any) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()


def yaml_excess(text: str, max_depth: int, max_values: int, then: Any = None) -> int | None:
    """The line at which YAML passes a limit. Loading it first is slow, or overflows C's stack.

    `then` is the loader that will be used, if it may read on where libyaml gives up.
    """
    import yaml

    for loader in filter(None, (getattr(yaml, "CBaseLoader", yaml.BaseLoader), then)):
        try:
            return _excess(yaml.parse(text, loader), max_depth, max_values)
        except yaml.MarkedYAMLError as error:
            if "nesting depth" in (error.problem or ""):  # a recent libyaml's own limit
                return error.problem_mark.line + 1 if error.problem_mark else 1
        except (yaml.YAMLError, ValueError):
            pass
    return None  # loading it will say what is wrong


def _excess(events: Iterable[Any], max_depth: int, max_values: int) -> int | None:
    import yaml

    depth = values = 0
    for event in events:
        values += isinstance(event, yaml.NodeEvent)
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > max_depth or values > max_values:
            return event.start_mark.line + 1 if event.start_mark else 1
    return None


# The strings inside some JSON, and where each one is.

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
