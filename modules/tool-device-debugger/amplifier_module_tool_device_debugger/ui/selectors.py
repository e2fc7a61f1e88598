"""Resolves a selector to its element, and builds a selector for an element."""

import bisect
import difflib
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

from ..core.errors import DebuggerError, did_you_mean
from ..tools.accessibility.element import FIELDS, TYPES, Element, Tree, known_type, spelling
from .models import Selector
from .outline import line_for, overlay_name
from .scene import Scene
from .text import comparable, quoted, shown

_SHOWN = 6
_MAX_COMPARED = 2000
_CONTAINERS_TRIED = 4
_PLACE_RANK = {"visible": 0, "covered": 1, "hidden": 3}  # off screen is 2

# save_button, login.email, saveButton: not what a label looks like.
_IDENTIFIER = re.compile(r"(?>[a-z]|\S*(?:[_.]\w|[a-z][A-Z]))\S*")


def matches(scene: Scene, selector: Selector) -> list[Element]:
    """List every matching node in document order, including wrappers and those off screen."""
    if selector.index is not None:
        return contenders(scene, selector)
    return _matching(scene, selector)


def contenders(scene: Scene, selector: Selector) -> list[Element]:
    """List the matches that an action could mean. Visible ones exclude those that are not."""
    if selector.index is not None:
        return _in_index_order(scene, selector)[selector.index : selector.index + 1]
    found = _distinct(scene, selector)
    if len(found) < 2:
        return found
    ranks = [_PLACE_RANK.get(scene.place(element), 2) for element in found]
    best = min(ranks)
    return [e for e, rank in zip(found, ranks, strict=True) if rank == best]


def prompted_fields(scene: Scene, selector: Selector) -> list[Element]:
    """List the fields that show a selector's name as their prompt, and match its other keys."""
    if not selector.name:
        return []
    name = comparable(selector.name)
    found = [e for e in scene.items if e.type in FIELDS and comparable(_prompt(scene, e)) == name]
    return _narrowed(scene, found, selector.model_copy(update={"name": None})) if found else []


def resolve(scene: Scene, selector: Selector) -> Element:
    """Return the one element that is meant, or raise `not_found` or `ambiguous`."""
    found = contenders(scene, selector)
    if not found:
        raise no_match(scene, selector)
    if len(found) > 1:
        raise ambiguous(scene, selector, found)
    return found[0]


def stable_selector(scene: Scene, element: Element) -> dict[str, Any]:
    """Build the simplest selector that means this element alone, now and in a later run."""
    element = scene.principal(element)
    plain = list(_descriptions(element))
    for keys in itertools.chain(plain, _in_containers(element, plain[-1])):
        if contenders(scene, Selector.model_construct(**_built(keys))) == [element]:
            return keys
    keys = plain[-1]
    alike = _in_index_order(scene, Selector.model_construct(**keys))
    return {**keys, "index": alike.index(element)} if element in alike else keys


def ambiguous(scene: Scene, selector: Selector, found: list[Element]) -> DebuggerError:
    return DebuggerError(
        "ambiguous",
        f"{len(found)} elements match {selector}.",
        "Use the selector of one of the candidates.",
        candidates=[
            {"element": line_for(scene, element), "selector": stable_selector(scene, element)}
            for element in found[:_SHOWN]
        ],
    )


def no_match(scene: Scene, selector: Selector) -> DebuggerError:
    if selector.ref:
        return DebuggerError(
            "not_found",
            f"The ref {selector.ref[:20]} is stale: its element is not on this screen.",
            "Call ui_dump for fresh refs, or select by identifier or label.",
        )
    message = f"No element in the tree matches {selector}."
    hint = "Use one of closest, or call ui_dump. scroll_to finds rows that are not loaded yet."
    if selector.within and not matches(scene, selector.within):
        message = f"No element in the tree matches {selector.within}, which within names."
        selector = selector.within
    elif selector.index is not None and (count := len(_in_index_order(scene, selector))):
        message = f"index is {selector.index}, but only {count} match; it counts from 0."
    elif selector.type and not known_type(selector.type):
        hint = did_you_mean(selector.type, TYPES) + "help topic=selectors lists the types."
    if modal := scene.overlay("alert"):
        message += f" In front is {overlay_name(scene, modal)}."
        hint = "Answer it with alert first."
    elif scene.is_sparse:
        hint = "The tree is sparse, so it may be drawn but not listed: check a screenshot."
    closest = [line_for(scene, element) for element in _closest(scene, selector)]
    return DebuggerError("not_found", message, hint, closest=closest)


def doubt_of_absence(tree: Tree, selector: Selector) -> str | None:
    """Say why an element that no caption matches may still be on the screen, if it may."""
    if tree.is_partial:
        return "only the first of its captions were read"
    by_identifier = selector.identifier or _IDENTIFIER.fullmatch(selector.name or "")
    if by_identifier and not any(element.identifier for element in tree.elements):
        return "these captions carry no identifiers"
    text = selector.name or selector.label or selector.label_contains
    if selector.within or selector.value is not None or (selector.type and not text):
        return "captions show no hierarchy, no values and only some types"
    # A caption joins a label to its value, and to traits that we may not know.
    wanted = comparable(text or "")
    for element in tree.elements if wanted else ():
        label = comparable(element.label)
        if f", {wanted}, " in f", {label}, " or (selector.label_contains and wanted in label):
            return f"the caption {quoted(element.label, 60)} may be it"
    return None


def _in_index_order(scene: Scene, selector: Selector) -> list[Element]:
    """List the matches that `index` counts. Off-screen ones count, so scrolling changes nothing."""
    found = _distinct(scene, selector)
    return [element for element in found if scene.place(element) != "hidden"] or found


def _distinct(scene: Scene, selector: Selector) -> list[Element]:
    """List the matches without their wrappers and captions, in reading order."""
    found = list(dict.fromkeys(map(scene.principal, _matching(scene, selector))))
    if not selector.type:  # the app's own name is not something on its screen
        found = [element for element in found if element.parent]
    if selector.name and not selector.type:
        found = _with_fields_for_icons(scene, found) or prompted_fields(scene, selector)
    # The keys and the status bar count only when nothing else does.
    found = [element for element in found if element not in scene.system] or found
    if len(found) < 2:
        return found
    found.sort(key=lambda element: element.position)
    untitled = [
        element
        for element, following in itertools.zip_longest(found, found[1:])
        if not (following and _is_titled_by(element, following))
    ]
    return sorted(untitled, key=scene.reading_order.__getitem__)


def _with_fields_for_icons(scene: Scene, found: list[Element]) -> list[Element]:
    """Replace each icon that lies in a field, such as a search field's magnifier, by the field."""
    if all(element.type != "image" for element in found):
        return found
    fields = [element for element in scene.items if element.type in FIELDS - {"text_view"}]

    def meant(element: Element) -> Element:
        is_icon = element.type == "image" and not element.frame.is_empty
        holders = (field for field in fields if is_icon and field.frame.encloses(element.frame))
        return next(holders, element)

    return list(dict.fromkeys(map(meant, found)))


def _prompt(scene: Scene, field: Element) -> str:
    """Return what may be a field's prompt. AXe and idb give it as the value, just like content."""
    if not field.value:
        return field.placeholder
    is_content = field.placeholder or field.reported_visible is not None
    is_content = is_content or field.type == "secure_field" or scene.was_typed(field.value)
    return "" if is_content else field.value


def _is_titled_by(outer: Element, inner: Element) -> bool:
    is_holder = outer.type in ("navigation_bar", "alert", "sheet", "toolbar")
    return is_holder and outer.holds(inner) and inner.label in (outer.label, outer.identifier)


def _matching(scene: Scene, selector: Selector) -> list[Element]:
    if selector.ref:
        return _with_ref(scene, selector.ref)
    found = _narrowed(scene, scene.tree.elements, selector) or prompted_fields(scene, selector)
    if not found and selector.name and len(selector.model_fields_set) == 1:
        return _with_ref(scene, selector.name)
    return found


def _narrowed(scene: Scene, found: list[Element], selector: Selector) -> list[Element]:
    for test in _tests(scene, selector):
        found = list(filter(test, found))
    if selector.within and found:
        found = _inside(scene, found, matches(scene, selector.within))
    return found


def _with_ref(scene: Scene, ref: str) -> list[Element]:
    ref = ref.strip().removeprefix("@")
    if len(ref) != 5 or not ref.startswith("e"):
        return []
    found = [element for element, own in scene.refs.items() if own == ref]
    if found:  # a flow is saved with what the ref meant
        scene.used_refs[ref] = stable_selector(scene, found[0])
    return found


def _tests(scene: Scene, selector: Selector) -> Iterator[Callable[[Element], bool]]:
    identifiers, labels = scene.comparable_names
    if selector.name:
        name = comparable(selector.name)
        yield lambda e: name in (identifiers[e.position], labels[e.position])
    if selector.identifier:
        identifier = comparable(selector.identifier)
        yield lambda e: identifiers[e.position] == identifier
    if selector.label:
        label = comparable(selector.label)
        yield lambda e: labels[e.position] == label
    if selector.label_contains:
        part = comparable(selector.label_contains)
        yield lambda e: part in labels[e.position]
    if selector.value is not None:
        value = comparable(selector.value)
        as_switch = {"on": "1", "off": "0"}.get(value, value)
        yield lambda e: e.value == as_switch if e.type == "switch" else _shows(e, value)
    if selector.type:
        kind, spelled = known_type(selector.type), spelling(selector.type)
        yield lambda e: e.type == kind or spelling(e.raw_type) == spelled


def _shows(element: Element, value: str) -> bool:
    return value in (comparable(element.value), comparable(element.value or element.placeholder))


def _inside(scene: Scene, found: list[Element], holders: list[Element]) -> list[Element]:
    """Keep the elements below a holder in the tree, or within the frame of a childless holder."""
    outermost: list[Element] = []
    for holder in holders:
        if not outermost or not outermost[-1].holds(holder):
            outermost.append(holder)
    starts = [holder.position for holder in outermost]
    leaves = [h for h in outermost if not h.children and not h.frame.is_empty][:100]

    def is_inside(element: Element) -> bool:
        before = bisect.bisect_left(starts, element.position)
        if before and outermost[before - 1].holds(element):
            return True
        frame = scene.true_frame(element)
        return any(leaf is not element and leaf.frame.encloses(frame) for leaf in leaves)

    return list(filter(is_inside, found))


def _built(keys: dict[str, Any]) -> dict[str, Any]:
    if "within" not in keys:
        return keys
    return {**keys, "within": Selector.model_construct(**keys["within"])}


def _descriptions(element: Element) -> Iterator[dict[str, Any]]:
    """Yield selectors for an element, from the simplest to the fullest."""
    label = shown(element.label)
    names = {}
    if element.identifier and element.identifier != element.label:
        names["identifier"] = shown(element.identifier)
        yield dict(names)
    if label.strip() and len(label) <= 2000:
        yield {"label": label}
        names["label"] = label
    yield {**names, "type": element.type}


def _in_containers(element: Element, keys: dict[str, Any]) -> Iterator[dict[str, Any]]:
    holder, tried = element.parent, 0
    while holder and holder.parent and tried < _CONTAINERS_TRIED:
        is_named = holder.identifier or holder.label.strip()
        if is_named or holder.type not in ("group", "other", "window"):
            tried += 1
            yield {**keys, "within": next(_descriptions(holder))}
        holder = holder.parent


def _closest(scene: Scene, selector: Selector) -> list[Element]:
    texts = (selector.name, selector.label, selector.identifier, selector.label_contains)
    wanted = comparable(next(filter(None, (*texts, selector.value)), "")).casefold()[:100]
    kind = known_type(selector.type or "")
    matcher = difflib.SequenceMatcher(None, "", wanted)

    def likeness(element: Element) -> float:
        best = 0.0
        own_texts = (element.label, element.identifier, element.value, element.placeholder)
        for text in filter(None, own_texts):
            matcher.set_seq1(own := comparable(text[:100]).casefold())
            best = max(best, matcher.ratio() + (0.5 if wanted and wanted in own else 0))
        return best + (0.3 if element.type == kind else 0)

    near = sorted(scene.items, key=lambda element: not scene.is_visible(element))[:_MAX_COMPARED]
    return sorted(near, key=likeness, reverse=True)[: _SHOWN - 1]
