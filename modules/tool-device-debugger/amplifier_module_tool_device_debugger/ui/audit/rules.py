"""The accessibility and layout rules that a screen is audited against."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from ...capture.capture import Capture
from ...capture.logs import check_cursor
from ...core.call import Call
from ...core.patterns import Pattern
from ...core.text import counted, one_line
from ...targets.abilities.screen import SystemAudit, SystemIssue
from ...targets.target import Target
from ...targets.tiers import implementation
from ...tools.accessibility.element import CONTROLS, FIELDS, SCROLLERS, Element, Rect
from ..images.screenshots import Shot
from ..outline import named
from ..overlays import unsafe_areas
from ..scene import Scene
from ..selectors import stable_selector
from ..text import comparable, quoted
from .models import Finding, Severity

_LISTED_REFS = 6

_MIN_TARGET_POINTS = 44
_TINY_POINTS = 24
# The system draws these at a fixed size, and a link is as tall as its line of text.
_SIZED_BY_SYSTEM = frozenset({"switch", "stepper", "slider", "picker", "key", "link"})
# What UIKit reads out for a button that has only an image: ic_close, chevron.right, logo.png.
_ASSET_NAME = re.compile(
    r"[a-z][a-z0-9]*(?:_[a-z0-9]+)+|[\w-]+\.(?:png|pdf|svg|jpe?g)|[a-z.]+\.fill"
)
_ENOUGH_EXAMPLES = 6

MAX_ELEMENTS = 600
_TEXTS = frozenset({"text", "heading"})
_SLACK_POINTS = 2
_OVERLAP_SHARE = 0.2
_UNSAFE_SHARE = 0.25
_FAINT = 6  # of 255: a difference that nobody could read

_HEADER = "Unable to simultaneously satisfy constraints"
_RECOVERY = "Will attempt to recover by breaking constraint"
_CONSTRAINT = re.compile(r"<\w*Constraint:[^\s<]*+ ?(.{0,2000})>")
_NOISE = re.compile(r":0x[0-9a-f]+|(?<!\s)\s+\(active.*")
_LINES_TO_CONSTRAINT = 2

_MEANINGS = {
    "contrast": "has too little contrast",
    "hit_region": "is too small to tap",
    "sufficient_element_description": "has no useful description",
    "element_detection": "looks like content that VoiceOver cannot reach",
    "dynamic_text": "does not follow Dynamic Type",
    "text_clipped": "may be clipped at larger text sizes",
}


def check_accessibility(scene: Scene) -> Iterator[Finding]:
    spoken = (e for e in scene.items if not e.is_detail)
    controls = [e for e in spoken if e.type in CONTROLS and scene.is_visible(e)]
    labelled = list(itertools.accumulate(bool(e.label.strip()) for e in scene.tree.elements))
    # A cell is read out as the texts in it.
    unlabelled = [
        e for e in controls if labelled[e.end] == labelled[e.position] and not e.label.strip()
    ]
    yield from (_missing_label(scene, element) for element in unlabelled)
    yield from _poor_labels(scene, controls)
    if scene.tree.has_geometry:
        yield from _small_targets(scene, controls)
    yield from _drivability(scene, [*unlabelled, *(e for e in controls if e.label.strip())])


def content_of(scene: Scene) -> list[Element]:
    """The texts and controls that are at least partly on screen."""
    return [
        element
        for element in scene.items
        if (element.type in CONTROLS or (element.type in _TEXTS and element.label.strip()))
        and scene.is_on_screen(element)
        and not element.is_detail
    ]


def check_frames(scene: Scene, content: list[Element]) -> Iterator[Finding]:
    """Report elements that are cut off, overlap, or lie outside the safe area."""
    scrolling = _scrolling(scene)
    for element in content:
        if problem := _clipping(scene, element, element in scrolling):
            yield _about(scene, "clipped", "warning", f"The {named(element)} {problem}.", element)
        elif element not in scrolling and (area := _unsafe_area(scene, element)):
            message = f"The {named(element)} is outside the safe area, under {area}."
            yield _about(scene, "safe_area", "warning", message, element)
    yield from _overlaps(scene, [element for element in content if scene.is_visible(element)])


def check_pixels(shot: Shot, content: list[Element]) -> Iterator[Finding]:
    """Report labelled elements where the image is blank."""
    scene = shot.scene
    assert scene
    for element in content:
        if not element.label.strip() or not scene.is_visible(element):
            continue
        free = scene.uncovered(element)[0]
        if free.area < element.frame.area * 0.9:  # its text may be in the part that is out of view
            continue
        # Without the rim, where a neighbour's border may lie.
        box = shot.pixels(Rect(free.x + 1, free.y + 1, free.w - 2, free.h - 2))
        bands = shot.image.crop(box).split()[:3] if any(box) else ()
        if bands and all(_spread(band.histogram()) <= _FAINT for band in bands):
            message = f"The tree lists the {named(element)}, but the image is blank there."
            yield _about(scene, "blank", "error", message, element)


def check_constraints(call: Call, capture: Capture, since: int) -> Iterator[Finding]:
    """Report each constraint that Auto Layout logged as broken, once however often it broke."""
    capture, until = capture.synced(call.scope)
    check_cursor(since, until)
    conflicts: list[tuple[int, str]] = []
    with capture.job.log(call.scope) as log:
        for line in log.lines(since, until, Pattern(f"{_HEADER}|{_RECOVERY}")):
            if _HEADER in line.text or not conflicts or conflicts[-1][1]:
                conflicts.append((line.number, ""))
            if _RECOVERY in line.text:
                following = log.lines(line.number, line.number + _LINES_TO_CONSTRAINT)
                texts = [line.text.partition(_RECOVERY)[2], *(later.text for later in following)]
                found = next(filter(None, map(_CONSTRAINT.search, texts)), None)
                conflicts[-1] = conflicts[-1][0], _NOISE.sub("", found[1]) if found else ""
    first_lines = {broken: number for number, broken in reversed(conflicts)}
    redact = capture.redact
    for broken, count in Counter(broken for _, broken in conflicts).items():
        what = f"broke {one_line(redact(broken))}" if broken else "met conflicting constraints"
        yield Finding(
            rule="constraint_conflict",
            severity="error",
            message=f"Auto Layout {what} ({counted(count, 'time')}).",
            line=first_lines[broken],
        )


def system_findings(call: Call, target: Target) -> list[Finding] | None:
    """Run Apple's own audit. None if the target has no such audit."""
    audit = implementation(target.tier, SystemAudit)
    if audit is None:
        return None
    with call.turn(target.id):
        return list(map(_system_finding, audit(call, target).issues()))


def _about(
    scene: Scene, rule: str, severity: Severity, message: str, *elements: Element
) -> Finding:
    refs = [scene.refs[element] for element in elements[:_LISTED_REFS]]
    return Finding(rule=rule, severity=severity, message=message, refs=refs)


def _missing_label(scene: Scene, element: Element) -> Finding:
    if element.type in FIELDS and (element.placeholder or element.value):
        message = f"The {named(element)} has no label, so once filled it does not say what it is."
        return _about(scene, "missing_label", "warning", message, element)
    message = f"The {named(element)} has no label, so VoiceOver cannot say what it does."
    return _about(scene, "missing_label", "error", message, element)


def _poor_labels(scene: Scene, controls: list[Element]) -> Iterator[Finding]:
    alike = defaultdict(list)
    for element in controls:
        if element.label.strip():
            alike[element.type, comparable(element.label)].append(element)
        if element.type == "button" and _ASSET_NAME.fullmatch(element.label):
            message = f"The label of the {named(element)} looks like the name of an image."
            yield _about(scene, "unhelpful_label", "warning", message, element)
    for (kind, label), elements in alike.items():
        if len(elements) > 1:
            message = f"{len(elements)} of type {kind} are all labelled {quoted(label, 60)}."
            yield _about(scene, "duplicate_label", "warning", message, *elements)


def _small_targets(scene: Scene, controls: list[Element]) -> Iterator[Finding]:
    # A tap anywhere on a row reaches the control that the row was folded into.
    rows = {principal: row for row, principal in scene.folded.items() if row.type == "cell"}
    for element in controls:
        frame = rows.get(element, element).frame
        side = round(min(frame.w, frame.h))
        if (
            side < _MIN_TARGET_POINTS
            and element.is_enabled
            and element.type not in _SIZED_BY_SYSTEM
        ):
            message = (
                f"The {named(element)} is {frame.w:.0f}x{frame.h:.0f} pt; "
                f"a target should be {_MIN_TARGET_POINTS} pt each way."
            )
            severity: Severity = "error" if side < _TINY_POINTS else "warning"
            yield _about(scene, "small_target", severity, message, element)


def _drivability(scene: Scene, controls: list[Element]) -> Iterator[Finding]:
    """Report what keeps an agent from driving this screen by selectors."""
    if scene.is_sparse or not scene.tree.has_geometry:
        lack = "lists almost nothing" if scene.is_sparse else "has no frames"
        yield _about(scene, "not_drivable", "error", f"The tree {lack}, so taps cannot rely on it.")
        return
    counts = Counter((e.type, e.identifier, e.label) for e in controls)
    suspects = [
        e
        for e in controls
        if counts[e.type, e.identifier, e.label] > 1 or not (e.identifier or e.label)
    ]
    by_position = (e for e in suspects if "index" in stable_selector(scene, e))
    if stuck := list(itertools.islice(by_position, _ENOUGH_EXAMPLES)):
        at_least = "At least " if len(stuck) == _ENOUGH_EXAMPLES else ""
        message = (
            f"{at_least}{counted(len(stuck), 'control')} can be selected only by position; "
            "give each an accessibilityIdentifier."
        )
        yield _about(scene, "not_drivable", "warning", message, *stuck)


def _scrolling(scene: Scene) -> set[Element]:
    """Find the content that passes the screen's edges by design.

    AXe and idb list few scroll views, so rows that run on past the top or the bottom count too.
    """
    screen = scene.bounds
    overflowing = {
        element.parent
        for element in scene.tree.elements
        if element.frame.y < -_SLACK_POINTS or element.frame.bottom > screen.h + _SLACK_POINTS
    }
    found: set[Element] = set()
    for element in scene.tree.elements[1:]:
        parent = element.parent
        assert parent
        is_unnamed = element.reported_visible is None and parent in overflowing
        if is_unnamed or parent in found or parent.type in SCROLLERS:
            found.add(element)
    return found


def _clipping(scene: Scene, element: Element, scrolls: bool) -> str | None:
    frame, screen, parent = element.frame, scene.bounds, element.parent
    cuts = {"left": -frame.x, "right": frame.right - screen.w}
    if not scrolls:
        cuts |= {"top": -frame.y, "bottom": frame.bottom - screen.h}
    side = max(cuts, key=cuts.__getitem__)
    # A carousel shows a piece of its next card on purpose.
    is_card = element.type == "cell" or (
        parent and not screen.encloses(parent.frame._replace(y=0, h=1))
    )
    if cuts[side] > _SLACK_POINTS and not (scrolls and is_card):
        return f"runs {cuts[side]:.0f} pt past the {side} edge of the screen"
    if parent and parent.type in ("cell", "button") and element.type in _TEXTS:
        fits = parent.frame.is_empty or parent.frame.encloses(frame, _SLACK_POINTS)
        if not fits and scene.is_visible(element):
            return f"does not fit in its {parent.type}"
    return None


def _unsafe_area(scene: Scene, element: Element) -> str | None:
    frame = element.frame
    for name, area in unsafe_areas(scene.bounds).items():
        if frame.overlap(area).area > _UNSAFE_SHARE * frame.area:
            return name
    return None


def _overlaps(scene: Scene, visible: list[Element]) -> Iterator[Finding]:
    # A bar or a sheet lies over the content by design.
    overlays = {e: next((o for o in scene.overlays if e in o.members), None) for e in visible}
    frames = {element: scene.showing(element) for element in visible}
    ordered = sorted(visible, key=lambda element: frames[element].y)
    for index, one in enumerate(ordered):
        for other in ordered[index + 1 :]:
            if frames[other].y >= frames[one].bottom:
                break
            is_related = (
                overlays[one] is not overlays[other] or one.holds(other) or other.holds(one)
            )
            if not is_related and _collide(one, frames[one], other, frames[other]):
                shared = frames[one].overlap(frames[other])
                message = (
                    f"The {named(one)} and the {named(other)} overlap by "
                    f"{shared.w:.0f}x{shared.h:.0f} pt."
                )
                yield _about(scene, "overlap", "warning", message, one, other)
                break


def _collide(one: Element, first: Rect, other: Element, second: Rect) -> bool:
    shared = first.overlap(second)
    if min(shared.w, shared.h) <= _SLACK_POINTS:
        return False
    is_nested = first.encloses(second) != second.encloses(first)
    # A flat list shows a field's clear button as its sibling.
    if is_nested and not {one.type, other.type} <= _TEXTS:
        return False
    return one.label != other.label and shared.area > _OVERLAP_SHARE * min(first.area, second.area)


def _spread(histogram: list[int]) -> int:
    levels = [level for level, count in enumerate(histogram) if count]
    return levels[-1] - levels[0]


def _system_finding(issue: SystemIssue) -> Finding:
    where = "An element"
    if issue.frame:
        where = "The element at ({:g}, {:g}), {:g}x{:g} pt,".format(*issue.frame)
    meaning = _MEANINGS.get(issue.kind, "fails one of Apple's checks")
    message = f"{where} {meaning}. {one_line(issue.remark)}".rstrip()
    return Finding(rule=f"apple_{issue.kind}", severity="warning", message=message)
