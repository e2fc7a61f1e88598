"""`ui_dump`, `find` and `wait_for`, and the test of whether an element is on the screen."""

import difflib
from dataclasses import dataclass

from ..core.call import Call
from ..core.errors import Code, DebuggerError
from ..core.models import Failure
from ..core.text import counted
from ..debug.app_state import brief_for
from ..targets.abilities.screen import Display, Screen
from ..targets.tiers import implementation
from ..tools.accessibility.element import CONTROLS, TYPES, Element, Rect, known_type
from .hit_tests import childless_bars
from .models import (
    Box,
    Find,
    FindReply,
    Match,
    OutlineReply,
    Selector,
    Spot,
    TreeRequest,
    UiDump,
    WaitFor,
    WaitForReply,
)
from .outline import app_name, named, on_screen, outline, overlay_name
from .reader import NO_APP_TREE, SceneReader, saved_scene, with_source
from .scene import SIDES, SYSTEM_NAMES, Scene
from .selectors import (
    contenders,
    doubt_of_absence,
    matches,
    no_match,
    prompted_fields,
    stable_selector,
)
from .text import quoted, shown

_BARS_SHARE, _BARS_POINTS = 0.135, 116  # room for a bar, at the top and at the bottom

_POLL_S = 0.2
_SPARE_S = 75.0  # for a cold accessibility service, and a read that starts at the deadline


@dataclass(frozen=True)
class Presence:
    detail: str
    element: Element | None = None  # a match that is visible
    is_gone: bool = False
    is_in_doubt: bool = False  # it is listed in view, but may be covered
    scene: Scene | None = None  # the one that holds `element`


def ui_dump(call: Call, request: UiDump) -> OutlineReply:
    scene, reader = _scene_for(call, request)
    scene = reader.hit_tests.with_bar_items(scene) if reader else scene
    app = quoted(scene.app, 60) if scene.app else "The system"
    app = app if scene.tree.has_geometry else "The screen"  # captions name no app
    sparse = ", in a sparse tree" if scene.is_sparse else ""
    summary = f"{app} shows {counted(len(on_screen(scene)), 'element')}{sparse}."
    reply = OutlineReply(summary=summary, outline=outline(scene, request.detail))
    return with_source(reply, scene, reader)


def find(call: Call, request: Find) -> FindReply:
    scene, reader = _scene_for(call, request)
    scene = reader.hit_tests.clarified(scene, request.selector) if reader else scene
    found = matches(scene, request.selector)
    reply = with_source(FindReply(summary="", count=len(found)), scene, reader)
    if not found:
        raise no_match(scene, request.selector).with_evidence(count=0, warnings=reply.warnings)
    scale = _scale_of(reader) if reader and scene.tree.has_geometry else request.scale
    if scale is None and scene.tree.has_geometry:
        reply.warnings.append(
            "The target does not state its scale, so there are no pixels."
            if reader
            else "A saved tree does not record its scale: pass scale to get pixels."
        )
    summary = f"{counted(len(found), 'element')} {'matches' if len(found) == 1 else 'match'}"
    summary += f", {sum(map(scene.is_visible, found))} visible"
    if len(found) > 1:
        meant = contenders(scene, request.selector)
        one = f"mean {named(meant[0])} ({scene.refs[meant[0]]})"
        summary += f"; an action would {one if len(meant) == 1 else 'be ambiguous'}"
    if len(found) > request.limit:
        summary += f"; limit shows the first {request.limit}"
    reply.summary, reply.scale = summary + ".", scale
    reply.matches = [_match_for(scene, element, scale) for element in found[: request.limit]]
    return reply


def whereabouts(scene: Scene, element: Element) -> str | None:
    """Say where an element is, to complete "It is ...". None if it is visible."""
    place = scene.place(element)
    if place in SIDES:
        return f"off screen {place}"
    if front := scene.beneath.get(element):
        return f"under {named(front)}"
    if place == "covered" and (cover := scene.uncovered(element)[1]):
        return f"under {overlay_name(scene, cover)}"
    return None if place == "visible" else "hidden or covered"


def presence_of(reader: SceneReader, scene: Scene, selector: Selector) -> Presence:
    """Decide whether the selected element is visible, surely gone, or neither."""
    scene = reader.hit_tests.clarified(scene, selector)
    found = contenders(scene, selector)
    if found and selector.index is None and not any(map(scene.is_on_screen, found)):
        scene = reader.hit_tests.with_bar_items(scene)  # a tab may share a far row's name
        found = contenders(scene, selector)
    if selector.index is None:  # a row of the same name may be off screen
        found = [*found, *prompted_fields(scene, selector)]
    is_foreign = reader.shows_another_app(scene)
    front = app_name(scene)
    in_view = list(filter(scene.is_visible, found))
    if in_view and scene.unconfirmed.issuperset(in_view):
        return Presence(
            f"{named(in_view[0])} is in the tree, but pages overlap and a hit test did not find it",
            is_in_doubt=True,
        )
    if element := next((e for e in in_view if e not in scene.unconfirmed), None):
        where = f", on a screen that belongs to {front}" if is_foreign else ""
        return Presence(f"{named(element)} is visible{where}", element, scene=scene)
    if found:
        detail = f"{named(found[0])} is {whereabouts(scene, found[0])}"
        if is_foreign:
            return Presence(f"{detail}, but the screen belongs to {front}")
        if any(map(scene.is_on_screen, found)):
            return Presence(detail)
        if selector.index is None and (doubt := _unread_bar(scene)):
            return Presence(f"{detail}, but {doubt}")
        return Presence(detail, is_gone=True)
    return _absence_of(reader, scene, selector)


def _absence_of(reader: SceneReader, scene: Scene, selector: Selector) -> Presence:
    """Decide whether what is not in the tree is also not on the screen."""
    missing = f"nothing in the tree matches {selector}"
    # Only WebDriverAgent lists what lies behind an alert, and only behind the app's own.
    lists_behind = scene.tree.root.reported_visible is not None and scene.app not in SYSTEM_NAMES
    if scene.modal and not lists_behind:
        return Presence(f"{missing}, but {overlay_name(scene, scene.modal)} hides the app")
    if reader.shows_another_app(scene):
        return Presence(f"{missing}, but the screen belongs to {app_name(scene)}")
    if scene.is_opaque:
        return Presence(f"{missing}, but the tree leaves out what is drawn, as with a web view")
    if not scene.tree.has_geometry and (doubt := doubt_of_absence(scene.tree, selector)):
        return Presence(f"{missing}, but {doubt}")
    if doubt := scene.tree.blind_spot or _misspelt_type(selector) or _unread_bar(scene):
        return Presence(f"{missing}, but {doubt}")
    if (scene.is_sparse or _lists_only_bars(scene)) and not _was_listed(reader, scene, selector):
        return Presence(
            f"{missing}, but the tree is too sparse to show that it is absent, as with a web view "
            "or a screen that is still loading: expect something that is visible instead"
        )
    return Presence(missing, is_gone=True)


def _unread_bar(scene: Scene) -> str | None:
    if not (bars := childless_bars(scene)):
        return None
    return (
        f"the tree lists nothing in a bar ({named(bars[0])}), and the driver could not be asked "
        "what it holds"
    )


def wait_for(call: Call, request: WaitFor, screen: Screen) -> WaitForReply:
    screen.call = call.with_scope(call.scope.renewed(call.timeout_s + _SPARE_S))
    reader = SceneReader(screen.call, screen)
    scene: Scene | None = None
    presence: Presence | None = None
    unreadable = None
    # The wait starts once an app that has just been launched can be read.
    patience = call.scope.renewed(call.timeout_s) if reader.warm_up() else call.scope
    for _ in patience.polls(_POLL_S):
        try:
            scene, unreadable = reader.read_once(), None
        except DebuggerError as error:
            if not error.evidence.pop("is_passing", False) and not reader.death():
                raise
            scene, unreadable = None, error
        # An app that has died shows nothing, which must not pass for an element that has gone.
        if dead := reader.death(scene):
            hint = f"{call.retry.capitalize()}."
            reply = _failed(reader, scene, "not_found", dead.describe(), hint)
            reply.crash = brief_for(call, dead)
            return reply
        if scene:
            presence = presence_of(reader, scene, request.selector)
            if presence.is_gone if request.gone else presence.element:
                return _met(reader, presence.scene or scene, request, presence)
    if unreadable:
        raise unreadable
    if scene and reader.is_before_app(scene):
        message = f"The wait ended because {NO_APP_TREE}."
        raise DebuggerError("not_ready", message, "screenshot shows what is on the screen.")
    assert presence
    hint = "outline shows the screen as it stood. Raise timeout_s if it just needs longer."
    return _failed(
        reader, scene, "timeout", f"{call.timeout_s:g} s passed: {presence.detail}", hint
    )


def _scene_for(call: Call, request: TreeRequest) -> tuple[Scene, SceneReader | None]:
    """Read the saved tree, or else the target. Only a target has a reader."""
    if request.path is not None:
        return saved_scene(call, request.path), None
    reader = SceneReader.of(call, request.target)
    return reader.read(), reader


def _scale_of(reader: SceneReader) -> float | None:
    target = reader.screen.target
    display = implementation(target.tier, Display)
    return display(reader.call, target).scale() if display else None


def _match_for(scene: Scene, element: Element, scale: float | None = None) -> Match:
    match = Match(
        ref=scene.refs[element],
        type=element.type,
        label=shown(element.label),
        identifier=shown(element.identifier),
        value=shown(element.value),
        placeholder=shown(element.placeholder),
        enabled=element.is_enabled,
        selected=element.is_selected or None,
        visible=scene.is_visible(element),
        place=whereabouts(scene, element),
    )
    if scene.tree.has_geometry:
        match.frame_points, match.center_points = _measured(element, 1, digits=2)
        if scale:
            match.frame_pixels, match.center_pixels = _measured(element, scale, digits=0)
    return match


def _measured(element: Element, scale: float, digits: int) -> tuple[Box, Spot]:
    x, y, w, h, center_x, center_y = (
        round(points * scale, digits) for points in (*element.frame, *element.frame.center)
    )
    return Box(x=x, y=y, w=w, h=h), Spot(x=center_x, y=center_y)


def _was_listed(reader: SceneReader, scene: Scene, selector: Selector) -> bool:
    """Whether an earlier read showed the element. If so, even a sparse tree would list it."""
    return any(
        any(map(old.is_visible, contenders(old, selector))) for old in reader.earlier_scenes(scene)
    )


def _lists_only_bars(scene: Scene) -> bool:
    """Whether only the top and bottom bars have content, as AXe and idb show a web view."""
    if not scene.tree.has_geometry or scene.tree.root.reported_visible is not None:
        return False
    x, y, w, h = scene.bounds
    bar = min(h * _BARS_SHARE, _BARS_POINTS)
    between = Rect(x, y + bar, w, h - 2 * bar)
    return not any(
        (item.type in CONTROLS or ((item.label or item.value) and not item.children))
        and item.type != "scroll_bar"
        and not item.frame.overlap(between).is_empty
        for item in scene.items
    )


def _misspelt_type(selector: Selector) -> str | None:
    """Report a type that is nearly one of ours. Any other unknown type may be a driver's own."""
    if not selector.type or known_type(selector.type):
        return None
    near = difflib.get_close_matches(selector.type.lower(), TYPES, n=1, cutoff=0.85)
    return f"its type may be a misspelling of {near[0]}" if near else None


def _met(reader: SceneReader, scene: Scene, request: WaitFor, presence: Presence) -> WaitForReply:
    reply = WaitForReply(summary=f"{request.selector} is not on the screen.")
    if presence.element:
        reply.summary = f"The {named(presence.element)} is visible."
        reply.element = _match_for(scene, presence.element)
        reply.selector = stable_selector(scene, presence.element)
    return with_source(reply, scene, reader)


def _failed(
    reader: SceneReader, scene: Scene | None, code: Code, why: str, hint: str
) -> WaitForReply:
    reply = WaitForReply(summary=f"The wait ended because {why}.")
    reply.outline = outline(scene) if scene else None
    reply.error = Failure(code=code, message=reply.summary, hint=hint)
    return with_source(reply, scene, reader)
