"""Converting one node of a driver's tree into an element."""

import re
from collections.abc import Mapping
from typing import Any

from .element import FIELDS, NO_FRAME, Element, Rect, known_type, type_named

BULLETS = "•●"
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")
_FARTHEST = 1e9  # iOS marks "nowhere" with infinity or the largest float
# Kinds that a subrole, a description or a trait gives more exactly than the type does.
_REFINED = FIELDS | {"switch", "tab", "alert", "sheet", "navigation_bar", "tab_bar", "toolbar"}
_VAGUE = ("group", "other")
_SWITCH_VALUES = {"true": "1", "false": "0", "on": "1", "off": "0"}
_BY_TRAIT = {
    "SecureTextField": "secure_field",
    "SearchField": "search_field",
    "KeyboardKey": "key",
    "TabBar": "tab_bar",
    "ToggleButton": "switch",
    "Toggle": "switch",
}


def ax_element(node: Mapping[str, Any], parent: Element | None) -> Element:
    """Convert a node from AXe or idb. They use macOS names: a switch is a CheckBox.

    idb's complete format has the same keys without their prefix.
    """
    get = node.get
    raw_type = _text(get("type") or get("role"))
    kind = type_named(raw_type)
    if subrole := get("subrole"):
        kind = _refined(kind, _text(subrole))
    elif kind in _VAGUE or kind in ("button", "radio_button"):
        kind = _refined(kind, _text(get("role_description")))
    pid, frame = get("pid"), _frame(get("frame"))
    element = Element(
        kind,
        raw_type,
        _text(get("AXLabel") or get("label") or get("title")),
        _text(get("AXUniqueId") or get("AXIdentifier") or get("identifier")),
        _text(get("AXValue", get("value"))),
        _text(get("placeholder")),
        _frame(get("AXFrame")) if frame is NO_FRAME else frame,
        _flag(get("enabled")) is not False,
        pid=pid if isinstance(pid, int) else None,
        traits=_traits(get("traits")),
        parent=parent,
    )
    return _normalised(element)


def wda_element(node: Mapping[str, Any], parent: Element | None) -> Element:
    """Convert a WebDriverAgent JSON node, or the attributes of an XML one."""
    get = node.get
    raw_type = _text(get("type"))
    kind = type_named(raw_type)
    label, name = _text(get("label")), _text(get("name"))
    if "rawIdentifier" in node:
        identifier = _text(node["rawIdentifier"])
        label = label or ("" if identifier else name)
    else:
        identifier = name  # which is the label again where the app set no identifier
    element = Element(
        kind,
        raw_type,
        label,
        identifier,
        _text(get("value")),
        _text(get("placeholderValue")),
        _frame(get("rect") or get("frame") or node),
        _flag(get("isEnabled", get("enabled"))) is not False,
        is_selected=bool(_flag(get("isSelected", get("selected")))),
        reported_visible=_flag(get("isVisible", get("visible"))),
        traits=_traits(get("traits")),
        parent=parent,
    )
    return _normalised(element)


def _normalised(element: Element) -> Element:
    if traits := element.traits:
        if element.type not in ("secure_field", "tab"):
            element.type = next((_BY_TRAIT[t] for t in _BY_TRAIT if t in traits), element.type)
        if element.type == "tab_bar" and "Button" in traits:
            element.type = "tab"
        if "Header" in traits and element.type in ("text", "other"):
            element.type = "heading"
        element.is_selected |= "Selected" in traits
        element.is_enabled &= "NotEnabled" not in traits
    if element.type in FIELDS:
        _separate_placeholder(element)
    elif element.type == "switch":
        element.value = _SWITCH_VALUES.get(element.value.lower(), element.value)
    return element


def _separate_placeholder(field: Element) -> None:
    """Tell a field's value from its placeholder, which an empty field reports as its value."""
    if field.value and not field.value.strip(BULLETS):
        field.type = "secure_field"
    if field.type == "secure_field":
        if any(bullet in field.value for bullet in BULLETS):
            field.value = BULLETS[0] * len(field.value)  # the last character shows for a moment
        else:
            field.placeholder, field.value = field.placeholder or field.value, ""
    elif field.value == field.placeholder:
        field.value = ""


def _refined(kind: str, hint: str) -> str:
    exact = known_type(hint)
    return exact if exact and exact in _REFINED else kind


def _text(value: Any) -> str:
    if type(value) is str:
        return value
    if value is None or isinstance(value, (list, dict)):
        return ""
    if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    return str(value)


def _flag(value: Any) -> bool | None:
    """Read a flag, which WebDriverAgent gives as the string "1" or "0"."""
    return None if value is None else value in (True, "1", "true", "YES")


def _traits(value: Any) -> tuple[str, ...]:
    if not value:
        return ()
    names = value.split(",") if isinstance(value, str) else value
    return tuple(_text(name).strip() for name in names) if isinstance(names, list) else ()


def _frame(source: Any) -> Rect:
    try:
        if isinstance(source, str):
            x, y, w, h = map(float, _NUMBER.findall(source))
        else:
            origin, size = source.get("origin", source), source.get("size", source)
            x, y = float(origin["x"]), float(origin["y"])
            w, h = float(size["width"]), float(size["height"])
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        return NO_FRAME
    return Rect(x, y, w, h) if x * x + y * y + w * w + h * h < _FARTHEST**2 else NO_FRAME
