"""Reading and walking structured text from outside, which may have any shape and depth."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")
Json = dict[str, Any]  # a JSON object
Place = tuple[str | int, ...]  # the keys and indexes that lead to a value

MAX_DEPTH = 100
MAX_VALUES = 5_000_000
# The errors that code raises when a document does not have the shape that it expects.
MISSHAPEN = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def typed(value: object, kind: type[T]) -> T:
    """Return the value, or raise TypeError now so that a wrong type fails in its parser."""
    if not isinstance(value, kind):
        raise TypeError(f"a {type(value).__name__} stands where a {kind.__name__} belongs")
    return value


def dig(value: Any, *keys: str) -> Any:
    """Follow a path of keys. Returns None wherever the shape is not as expected."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def check_extent(root: T, children: Callable[[T], Iterable[T]], most: int = MAX_VALUES) -> None:
    """Raise ValueError if a tree is too deep or too large. Shared values count each time."""
    pending, count = [(root, 1)], 0
    while pending:
        node, depth = pending.pop()
        count += 1
        if depth > MAX_DEPTH or count > most:
            raise ValueError(f"it exceeds {MAX_DEPTH} levels or {most:,} values")
        pending += ((child, depth + 1) for child in children(node))


def parse_plist(data: bytes) -> Any:
    """Parse an XML or binary property list. Raises only ValueError."""
    import plistlib

    form = plistlib.FMT_BINARY if data.startswith(b"bplist") else plistlib.FMT_XML
    try:
        value = plistlib.loads(data, fmt=form)
    except Exception as error:  # plistlib lets its parsers' own errors through
        raise ValueError(str(error)) from None
    # A binary one can refer to a list twice at each level, so a small file can expand hugely.
    check_extent(value, _items, min(MAX_VALUES, 20 * len(data)))
    return value


def yaml_excess(text: str, max_depth: int, max_values: int, then: Any = None) -> int | None:
    """Return the line at which YAML exceeds a limit, if it does, without loading it.

    Loading such YAML is slow, or overflows the C stack. `then` is the loader that the caller will
    use, if that one can read text that libyaml rejects.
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


def map_text(value: Any, change: Callable[[str, Place], Any], place: Place = ()) -> Any:
    """Copy some JSON, with each string passed through `change`."""
    if isinstance(value, dict):
        return {key: map_text(item, change, (*place, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [map_text(item, change, (*place, index)) for index, item in enumerate(value)]
    return change(value, place) if isinstance(value, str) else value


def texts_in(value: Any) -> list[tuple[str, Place]]:
    found: list[tuple[str, Place]] = []
    map_text(value, lambda text, place: found.append((text, place)))
    return found


def _items(value: Any) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()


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
