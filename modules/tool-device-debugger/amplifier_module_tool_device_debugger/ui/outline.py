"""The screen as text: one element a line, and no coordinates."""

from typing import Literal

from ..core.text import counted
from ..tools.accessibility.element import Element
from ..tools.accessibility.kinds import CONTROLS
from .lines import layer_name, line_for
from .scene import SIDES, Scene
from .words import quoted

Detail = Literal["compact", "full"]
_MAX_INDENT = 6
_NAMED_OFF_SCREEN = 4
_FULL_LABEL_CHARS = 5000


def outline(scene: Scene, detail: Detail = "compact") -> str:
    if detail == "full":
        listed = [*scene.items, *(e for e in scene.system if e.label or e.value)]
        return "\n".join(_indented(scene, listed, _FULL_LABEL_CHARS))
    lines = _indented(scene, on_screen(scene))
    if (alert := scene.layer("alert")) and alert.element is None:
        lines.insert(0, f"in front: {layer_name(scene, alert)}")
    return "\n".join(lines + _folded_lines(scene))


def on_screen(scene: Scene) -> list[Element]:
    """The elements that the compact outline lists."""
    return [element for element in scene.items if scene.is_on_screen(element)]


def _indented(scene: Scene, elements: list[Element], limit: int = 200) -> list[str]:
    lines = []
    holders: list[Element] = []
    for element in sorted(elements, key=scene.reading_order.__getitem__):
        while holders and not holders[-1].holds(element):
            holders.pop()
        lines.append(" " * min(len(holders), _MAX_INDENT) + line_for(scene, element, limit))
        holders.append(element)
    return lines


def _folded_lines(scene: Scene) -> list[str]:
    lines = []
    if keyboard := scene.layer("keyboard"):
        keys = sum(member.type in ("button", "key") for member in keyboard.members)
        lines.append(f"keyboard: shown, {counted(keys, 'key')}")
    if scene.layer("status_bar"):
        lines.append("status bar: shown")
    away: dict[str, list[Element]] = {}
    for element in scene.items:
        if (element.label.strip() or element.type in CONTROLS) and not scene.is_on_screen(element):
            away.setdefault(scene.place(element), []).append(element)
    for side in SIDES:
        if elements := away.get(side):
            lines.append(f"off screen {side}: {_some_of(scene, elements, side)}")
    # A row's chevron is always reported as hidden, which is no news.
    hidden = [
        e
        for e in away.get("hidden", [])
        if not (e.parent and e.parent.type == "cell" and scene.is_visible(e.parent))
    ]
    if hidden:
        lines.append(f"hidden or covered: {counted(len(hidden), 'element')}")
    return lines


def _some_of(scene: Scene, elements: list[Element], side: str) -> str:
    """How many there are, and the labels of the nearest."""
    elements.sort(key=scene.reading_order.__getitem__, reverse=side in ("above", "left"))
    labels = list(dict.fromkeys(element.label for element in elements if element.label.strip()))
    some = [quoted(label, 30) for label in labels[:_NAMED_OFF_SCREEN]]
    some += ["..."] if len(labels) > _NAMED_OFF_SCREEN else []
    return counted(len(elements), "element") + (f" ({', '.join(some)})" if some else "")
