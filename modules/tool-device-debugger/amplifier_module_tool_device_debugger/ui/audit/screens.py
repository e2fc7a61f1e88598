"""The audits of a screen, live or saved, and their reply."""

import json
from collections import Counter
from collections.abc import Iterable

from ...capture.capture import Capture
from ...capture.lookup import find_capture, target_for
from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.store import save_details
from ...core.text import counted
from ...targets.abilities.screen import Display, Screen
from ...targets.target import HOST_ID
from ...targets.tiers import ability_of, implementation
from ..images.files import decode_image, read_image
from ..images.screenshots import Shot, lined_up
from ..reader import SceneReader, saved_scene, saved_warnings
from ..scene import Scene
from ..text import shown
from . import rules
from .models import Audit, AuditReply, Finding


def audit_accessibility(call: Call, request: Audit) -> AuditReply:
    scene, reader = _read_scene(call, request.path, request.target)
    findings = list(rules.check_accessibility(scene))
    not_checked, apples = [], None
    try:
        apples = rules.system_findings(call, reader.screen.target) if reader else None
    except DebuggerError as error:
        call.scope.check_cancelled()
        not_checked.append(f"Apple's own audit: {error.message}")
    reply = reply_with(call, findings + (apples or []), _extent(scene), request.limit)
    reply.drivable = "not_drivable" not in reply.counts
    unchecked = "contrast, traits, and " if apples is None else ""
    reply.not_checked = [f"{unchecked}whatever is off screen or covered", *not_checked]
    if not scene.tree.has_geometry and apples is None:
        reply.not_checked.append("target sizes: this tree has no frames")
    return _with_source(reply, scene, reader)


def audit_layout(call: Call, request: Audit) -> AuditReply:
    capture = _capture(call, request)
    if capture and not implementation(capture.target.tier, Screen) and not request.path:
        conflicts = rules.check_constraints(call, capture, request.since or 0)
        reply = reply_with(call, conflicts, f"the log of {capture.app.name}", request.limit)
        reply.capture = capture.id
        reply.not_checked = [f"frames: the {capture.target.tier} tier reads no screen"]
        return reply
    scene, reader = _read_scene(
        call, request.path, capture.target.id if capture else request.target
    )
    if not scene.tree.has_geometry:
        raise DebuggerError(
            "unsupported",
            "This tree has captions but no frames, so its layout cannot be judged.",
            "That needs a simulator, or WebDriverAgent on the phone. screenshot works here.",
        )
    every = rules.content_of(scene)
    content = every[: rules.MAX_ELEMENTS]
    findings = list(rules.check_frames(scene, content))
    not_checked = ["text that is truncated within its own frame"]
    if len(every) > len(content):
        not_checked.append(f"all but the first {len(content)} elements")
    shot = _shot(call, request, scene, reader)
    if isinstance(shot, Shot):
        findings += rules.check_pixels(shot, content)
    else:
        not_checked.append(f"blank elements: {shot}")
    if capture:
        findings += rules.check_constraints(call, capture, request.since or 0)
    if capture is None or capture.status != "running" or capture.degraded:
        why = capture.degraded or capture.describe() if capture else "there is no capture"
        not_checked.append(f"{'some ' if capture else ''}Auto Layout conflicts: {why}")
    reply = reply_with(call, findings, _extent(scene), request.limit)
    reply.not_checked, reply.capture = not_checked, capture.id if capture else None
    return _with_source(reply, scene, reader)


def reply_with(call: Call, findings: Iterable[Finding], examined: str, limit: int) -> AuditReply:
    """Build the reply. The rules share `limit` in turn, so that one cannot crowd out the rest."""
    counts: Counter[str] = Counter()
    ranked = []
    for finding in findings:
        counts[finding.rule] += 1
        ranked.append(((counts[finding.rule], finding.severity), finding))
    chosen = sorted(ranked, key=lambda pair: pair[0])[:limit]
    listed = sorted((finding for _, finding in chosen), key=lambda f: (f.severity, f.rule))
    errors = sum(finding.severity == "error" for _, finding in ranked)
    found = f"{counted(errors, 'error')} and {counted(len(ranked) - errors, 'warning')}"
    reply = AuditReply(
        summary=f"{found if ranked else 'No findings'} in {examined}.",
        findings=listed,
        counts=dict(counts),
    )
    if len(ranked) > limit:
        every = (finding.model_dump(exclude_defaults=True) for _, finding in ranked)
        text = "\n".join(json.dumps(finding, ensure_ascii=False) for finding in every)
        reply.details = save_details(call.store, text)
        reply.left_out = {"findings": f"{len(ranked) - limit} of {len(ranked)} items"}
    return reply


def _capture(call: Call, request: Audit) -> Capture | None:
    if request.capture:
        return find_capture(call, request.capture, request.target)
    if request.path:
        return None
    try:
        target = target_for(call, Screen, request.target).id
    except DebuggerError as error:
        if error.code != "unsupported":
            raise
        target = HOST_ID
    capture = find_capture(call, None, target)
    return capture if capture and capture.status == "running" else None


def _read_scene(
    call: Call, path: str | None, target: str | None
) -> tuple[Scene, SceneReader | None]:
    if path:
        return saved_scene(call, path), None
    reader = SceneReader.of(call, target)
    with call.turn(reader.screen.target.id):
        return reader.read(), reader


def _shot(call: Call, request: Audit, scene: Scene, reader: SceneReader | None) -> Shot | str:
    """Return the image that goes with a scene, or the reason why there is none."""
    if reader:
        try:
            data = ability_of(call, reader.screen.target, Display).screenshot()
            image = decode_image(data, "The screenshot")
        except DebuggerError as error:
            call.scope.check_cancelled()
            return error.message
        if reader.read().signature != scene.signature:
            return "the screen was still changing"
    elif request.image:
        image = read_image(call.project.path(request.image))
    else:
        return "pass image, the screenshot of this tree"
    shot = lined_up(Shot(image), scene)
    return shot.warnings[0] if shot.warnings else shot


def _extent(scene: Scene) -> str:
    return f"{counted(sum(map(scene.is_on_screen, scene.items)), 'element')} on screen"


def _with_source(reply: AuditReply, scene: Scene, reader: SceneReader | None) -> AuditReply:
    reply.app = shown(scene.app[:100])
    reply.target = reader.screen.target.id if reader else None
    reply.warnings = reader.warnings(scene) if reader else saved_warnings(scene)
    return reply
