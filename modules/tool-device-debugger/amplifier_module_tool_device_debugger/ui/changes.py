"""What differs between two looks at a screen, and which element is which across them."""

import math
from collections import defaultdict, deque

from ..core.text import counted
from ..tools.accessibility.element import Element
from ..tools.accessibility.kinds import FIELDS
from .lines import content_of, layer_name, line_for, named
from .outline import on_screen
from .scene import Scene
from .words import quoted

_MAX_LINES = 40
_MAX_GONE = 8


def diff(before: Scene, after: Scene) -> str:
    """A line for each element that appeared (+), went (-) or changed (~)."""
    unmatched: dict[tuple[str, str], deque[Element]] = defaultdict(deque)
    for element in on_screen(before):
        unmatched[_identity(element)].append(element)
    news: list[tuple[Element, Element | None]] = []
    moved = 0
    for element in on_screen(after):
        alike = unmatched.get(_identity(element))
        old = alike.popleft() if alike else None
        if old is None or _state(old) != _state(element):
            news.append((element, old))
        elif old.frame != element.frame:
            moved += 1
    gone = [element for rest in unmatched.values() for element in rest]
    news.sort(key=lambda pair: after.reading_order[pair[0]])
    lines = _layer_lines(before, after)
    lines += [_news_line(after, element, old) for element, old in news[:_MAX_LINES]]
    if len(news) > _MAX_LINES:
        lines.append(f"+ {len(news) - _MAX_LINES} more; ui_dump lists them")
    if len(gone) > _MAX_GONE:
        lines.append(f"- {len(gone)} elements, such as {named(gone[0])}")
    else:
        lines += [f"- {named(element)}" for element in gone]
    if moved:
        lines.append(f"~ {counted(moved, 'element')} moved")
    return "\n".join(lines)


def _identity(element: Element) -> tuple[str, str]:
    return element.type, element.identifier or element.label


def _state(element: Element) -> tuple[str, str, bool, bool]:
    return element.label, element.value, element.is_enabled, element.is_selected


def _news_line(scene: Scene, element: Element, old: Element | None) -> str:
    if old is None:
        return f"+ {line_for(scene, element)}"
    was = [quoted(old.label, 60)] if old.label != element.label else []
    was += [word for word in content_of(old, 60) if word not in content_of(element, 60)]
    return f"~ {line_for(scene, element)}" + (f" (was {' '.join(was)})" if was else "")


def _layer_lines(before: Scene, after: Scene) -> list[str]:
    lines = []
    if before.app != after.app:
        lines.append(f"~ in front: {quoted(after.app, 60) if after.app else 'the system'}")
    for kind in ("alert", "sheet", "keyboard"):
        old, new = before.layer(kind), after.layer(kind)
        if new and not old:
            lines.append(f"+ {layer_name(after, new)}")
        elif old and not new:
            lines.append(f"- {layer_name(before, old)}")
    return lines


def counterpart(before: Scene, element: Element, after: Scene) -> Element | None:
    """The same control in a later scene, though its value or its place may have changed."""
    if after is before:
        return element
    family = FIELDS if element.type in FIELDS else {element.type}
    old, new = ([e for e in scene.items if e.type in family] for scene in (before, after))
    name = _identity(element)[1]
    old_alike, new_alike = ([e for e in items if _identity(e)[1] == name] for items in (old, new))
    if len(old_alike) == len(new_alike) and element in old_alike:
        return new_alike[old_alike.index(element)]
    if new_alike:
        return min(new_alike, key=lambda e: math.dist(e.frame.center, element.frame.center))
    # Its label may follow its value. Then it is the one newcomer, if only it has gone.
    old_names, new_names = ({_identity(e)[1] for e in items} for items in (old, new))
    newcomers = [e for e in new if _identity(e)[1] not in old_names]
    is_alone = len(newcomers) == 1 and len(old_names - new_names) == 1
    is_same_place = is_alone and (family is FIELDS or newcomers[0].frame == element.frame)
    return newcomers[0] if is_same_place else None
