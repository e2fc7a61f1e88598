"""What a VoiceOver user, a thumb or a selector would stumble on."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from ..core.text import counted
from ..tools.accessibility.element import Element
from ..tools.accessibility.kinds import CONTROLS, FIELDS
from ..ui.lines import named
from ..ui.matching import stable_selector
from ..ui.scene import Scene
from ..ui.words import comparable, quoted
from .contract import Finding, Severity
from .elements import about

MIN_TARGET_POINTS = 44
_TINY_POINTS = 24
# The system draws these at a fixed size, and a link is as tall as its line of text.
_SIZED_BY_SYSTEM = frozenset({"switch", "stepper", "slider", "picker", "key", "link"})
# What UIKit reads out for a button that has only an image: ic_close, chevron.right, logo.png.
_ASSET_NAME = re.compile(
    r"[a-z][a-z0-9]*(?:_[a-z0-9]+)+|[\w-]+\.(?:png|pdf|svg|jpe?g)|[a-z.]+\.fill"
)
_ENOUGH_EXAMPLES = 6


def check_accessibility(scene: Scene) -> Iterator[Finding]:
    controls = [e for e in scene.items if e.type in CONTROLS and scene.is_visible(e)]
    labelled = list(itertools.accumulate(bool(e.label.strip()) for e in scene.tree.elements))
    # A cell is read out as the texts in it.
    mute = [e for e in controls if labelled[e.end] == labelled[e.position] and not e.label.strip()]
    yield from (_missing_label(scene, element) for element in mute)
    yield from _poor_labels(scene, controls)
    if scene.tree.has_geometry:
        yield from _small_targets(scene, controls)
    yield from _obstacles(scene, [*mute, *(e for e in controls if e.label.strip())])


def _missing_label(scene: Scene, element: Element) -> Finding:
    if element.type in FIELDS and (element.placeholder or element.value):
        message = f"The {named(element)} has no label, so once filled it does not say what it is."
        return about(scene, "missing_label", "warning", message, element)
    message = f"The {named(element)} has no label, so VoiceOver cannot say what it does."
    return about(scene, "missing_label", "error", message, element)


def _poor_labels(scene: Scene, controls: list[Element]) -> Iterator[Finding]:
    alike = defaultdict(list)
    for element in controls:
        if element.label.strip():
            alike[element.type, comparable(element.label)].append(element)
        if element.type == "button" and _ASSET_NAME.fullmatch(element.label):
            message = f"The label of the {named(element)} looks like the name of an image."
            yield about(scene, "unhelpful_label", "warning", message, element)
    for (kind, label), elements in alike.items():
        if len(elements) > 1:
            message = f"{len(elements)} of type {kind} are all labelled {quoted(label, 60)}."
            yield about(scene, "duplicate_label", "warning", message, *elements)


def _small_targets(scene: Scene, controls: list[Element]) -> Iterator[Finding]:
    # A tap anywhere on a row reaches the control that speaks for it.
    rows = {speaker: row for row, speaker in scene.folded.items() if row.type == "cell"}
    for element in controls:
        frame = rows.get(element, element).frame
        side = round(min(frame.w, frame.h))
        if side < MIN_TARGET_POINTS and element.is_enabled and element.type not in _SIZED_BY_SYSTEM:
            message = (
                f"The {named(element)} is {frame.w:.0f}x{frame.h:.0f} pt; "
                f"a target should be {MIN_TARGET_POINTS} pt each way."
            )
            severity: Severity = "error" if side < _TINY_POINTS else "warning"
            yield about(scene, "small_target", severity, message, element)


def _obstacles(scene: Scene, controls: list[Element]) -> Iterator[Finding]:
    """What keeps an agent from driving this screen by selectors."""
    if scene.is_sparse or not scene.tree.has_geometry:
        lack = "lists almost nothing" if scene.is_sparse else "has no frames"
        yield about(scene, "not_drivable", "error", f"The tree {lack}, so taps cannot rely on it.")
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
        yield about(scene, "not_drivable", "warning", message, *stuck)
