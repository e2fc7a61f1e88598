"""ui_dump and find."""

from ..core.call import Call
from ..core.text import counted
from ..targets.abilities.display import Display
from ..targets.tiers import implementation
from ..tools.accessibility.element import Element
from .contract import Box, Find, FindReply, Match, OutlineReply, Spot, TreeRequest, UiDump
from .lines import layer_name, named
from .matching import contenders, matches, no_match
from .outline import on_screen, outline
from .scene import SIDES, Scene
from .viewing import Viewer, saved_scene, saved_warnings
from .words import quoted, shown


def scene_for(call: Call, request: TreeRequest) -> tuple[Scene, Viewer | None]:
    """The saved tree's scene, or else the target's and its viewer."""
    if request.path is not None:
        return saved_scene(call, request.path), None
    viewer = Viewer.of(call, request.target)
    return viewer.look(), viewer


def ui_dump(call: Call, request: UiDump) -> OutlineReply:
    scene, viewer = scene_for(call, request)
    app = quoted(scene.app, 60) if scene.app else "The system"
    app = app if scene.tree.has_geometry else "The screen"  # captions name no app
    sparse = ", in a sparse tree" if scene.is_sparse else ""
    return OutlineReply(
        summary=f"{app} shows {counted(len(on_screen(scene)), 'element')}{sparse}.",
        target=viewer.screen.target.id if viewer else None,
        app=shown(scene.app[:100]),
        outline=outline(scene, request.detail),
        warnings=viewer.warnings(scene) if viewer else saved_warnings(scene),
    )


def find(call: Call, request: Find) -> FindReply:
    scene, viewer = scene_for(call, request)
    found = matches(scene, request.selector)
    warnings = viewer.warnings(scene) if viewer else saved_warnings(scene)
    if not found:
        raise no_match(scene, request.selector).with_evidence(count=0, warnings=warnings)
    scale = _scale_of(viewer) if viewer and scene.tree.has_geometry else request.scale
    if scale is None and scene.tree.has_geometry:
        warnings.append(
            "The target does not state its scale, so there are no pixels."
            if viewer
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
    return FindReply(
        summary=summary + ".",
        target=viewer.screen.target.id if viewer else None,
        app=shown(scene.app[:100]),
        count=len(found),
        matches=[match_for(scene, element, scale) for element in found[: request.limit]],
        scale=scale,
        warnings=warnings,
    )


def _scale_of(viewer: Viewer) -> float | None:
    target = viewer.screen.target
    display = implementation(target.tier, Display)
    return display(viewer.call, target).scale() if display else None


def match_for(scene: Scene, element: Element, scale: float | None = None) -> Match:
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


def whereabouts(scene: Scene, element: Element) -> str | None:
    """Completes "It is ...", for an element that is not visible."""
    place = scene.place(element)
    if place in SIDES:
        return f"off screen {place}"
    if place == "covered" and (cover := scene.uncovered(element)[1]):
        return f"under {layer_name(scene, cover)}"
    return None if place == "visible" else "hidden or covered"


def _measured(element: Element, scale: float, digits: int) -> tuple[Box, Spot]:
    x, y, w, h, center_x, center_y = (
        round(points * scale, digits) for points in (*element.frame, *element.frame.center)
    )
    return Box(x=x, y=y, w=w, h=h), Spot(x=center_x, y=center_y)
