"""What every action shares: reach the element, send the input, and report all that followed."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from ..capture.logs import fit_last_lines
from ..capture.window import Window
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.models import Failure
from ..core.text import counted
from ..crash.issues import up_to_crash, window_issues
from ..debug.app_state import brief_for
from ..network.traffic import caused_in
from ..targets.abilities.screen import Screen
from ..tools.accessibility.element import Element, Point, Rect
from .aim import Obstacle, Stroke, aim, can_scroll_to, stroke_towards
from .models import ActionReply, ActionRequest, Selector
from .outline import diff, named, overlay_name
from .reader import SceneReader
from .scene import Scene
from .selectors import resolve, stable_selector
from .text import shown

_R = TypeVar("_R", bound=ActionReply)
_Choose = Callable[[Scene, Selector], Element]
_SCROLL_S = 0.6  # slow enough that the list does not coast far
_MAX_SCROLLS = 25
_MAX_SETTLE_S = 4.0
_MIN_READS = 3
_POLL_S = 0.15
# How long a capture may take to notice the death of an app that has left the screen.
_DEATH_S = 2.0
_LOG_LINES = 20
_UNCONFIRMED = "Pages overlap and a hit test did not find it, so the touch may have hit another."


@dataclass(frozen=True)
class ReachedElement:
    scene: Scene
    element: Element
    point: Point
    is_unconfirmed: bool = False  # kept here, since the next read forgets the hit tests


class Action:
    def __init__(self, call: Call, request: ActionRequest, screen: Screen) -> None:
        self.call = call
        self.request = request
        self.reader = SceneReader(call, screen)
        self.driver = screen.driver()
        self.warnings: list[str] = []
        self.scrolls = 0
        self._before: Scene | None = None
        self._window: Window | None = None
        self._is_at_rest = True
        self._settled: Scene | None = None

    def reach(self, selector: Selector, wait_s: float, choose: _Choose = resolve) -> ReachedElement:
        """Wait until the element is enabled, still and uncovered, scrolling if that helps."""
        left = None if selector.ref else self.reader.inherited()
        # The step before has seen its last screen twice, so that one is known to be at rest.
        scene, is_settled = left or (self.reader.read(), False)
        earlier, reads = None, 0 if left else 1
        patience = self.call.scope.within(min(wait_s, self.call.scope.remaining_s * 0.6))
        if selector.ref:  # scrolling can change a ref, so it is resolved just once
            scene = self.reader.hit_tests.clarified(scene, selector)
            element = self._chosen(scene, selector, resolve, is_late=True)
            assert element
            selector = Selector.model_validate(stable_selector(scene, element))
        can_scroll = True
        while True:
            is_late = not patience.remaining_s and reads >= _MIN_READS
            if reads or is_settled:
                scene = self.reader.hit_tests.clarified(scene, selector)
            element = self._chosen(scene, selector, choose, is_late)
            outcome = aim(scene, element) if element else None
            if element and isinstance(outcome, Point):
                if is_settled or (earlier and earlier.frame == element.frame):
                    return ReachedElement(scene, element, outcome, element in scene.unconfirmed)
                outcome = Obstacle("still moving", "Raise wait_s, or stop the animation.")
            elif element and isinstance(outcome, Obstacle) and can_scroll and earlier:
                # Scroll only to an element at rest: a sheet may still be sliding in.
                is_still = earlier.frame == element.frame
                if is_still and can_scroll_to(scene, element, outcome):
                    moved = self.scroll(scene, stroke_towards(scene, element))
                    can_scroll = moved is not None and self.scrolls < _MAX_SCROLLS
                    scene, earlier, reads = moved or scene, None, 1
                    continue
            if element and isinstance(outcome, Obstacle) and is_late:
                raise self.not_hittable(scene, element, outcome)
            if earlier or not element:
                patience.pause(_POLL_S)
            scene, earlier, reads = self.reader.read(), element, reads + 1
            is_settled = False

    def _chosen(
        self, scene: Scene, selector: Selector, choose: _Choose, is_late: bool
    ) -> Element | None:
        """Resolve the selector. Until `is_late`, no match or several gives None, to be retried."""
        try:
            return choose(scene, selector)
        except DebuggerError as error:
            if is_late or error.code not in ("not_found", "ambiguous") or self.reader.death(scene):
                raise self.reader.explained(error, scene) from None
            return None

    def not_hittable(self, scene: Scene, element: Element, obstacle: Obstacle) -> DebuggerError:
        tried = f"{counted(self.scrolls, 'swipe')} did not help, and it was not touched"
        error = DebuggerError(
            "not_hittable",
            f"The {named(element)} is {obstacle.reason}; "
            f"{tried if self.scrolls else 'nothing was sent'}.",
            obstacle.hint,
            selector=stable_selector(scene, element),
        )
        return self.reader.explained(error, scene)

    def scroll(self, scene: Scene, stroke: Stroke | None) -> Scene | None:
        """Swipe once and return the new scene, or None if nothing moved."""
        if stroke is None:
            return None
        self.begin(scene)
        self.driver.swipe(*stroke, _SCROLL_S)
        self.scrolls += 1
        after = self.settle(scene) or self.reader.read()
        return None if after.signature == scene.signature else after

    def scene_or_bounds(self) -> tuple[Scene | None, Rect]:
        """Read the scene, or only its bounds: some drivers take coordinates with no tree."""
        self.driver.hurry_reads(self.call.scope.remaining_s / 2)
        try:
            scene = self.reader.read()
        except DebuggerError as error:
            is_tree_down = error.code in ("timeout", "not_ready")
            bounds = self.driver.bounds_without_tree() if is_tree_down else None
            if bounds is None or bounds.is_empty:
                raise
            self.warnings.append(f"The tree could not be read: {error.message}")
            return None, bounds
        return scene, scene.bounds

    def begin(self, scene: Scene | None, anew: bool = False) -> None:
        """Mark where the reply's diff and logs start. Call it before sending input."""
        if self._before is None or anew:
            self._before = scene
        if self._window is None and self.reader.capture:
            self._window = Window.open(self.reader.capture, self.call.scope)

    def settle(
        self,
        before: Scene | None,
        is_done: Callable[[Scene], bool] | None = None,
        may_stay: bool = False,
    ) -> Scene | None:
        """Wait for the screen to change and come to rest, or for settle_s if it does not change.

        Returns None if it can no longer be read. The input has been sent, so that is no error.
        `may_stay` says that no change is likely: one read after settle_s is then enough.
        """
        scope, settle_s = self.call.scope, self.request.settle_s
        if before is None:  # another snapshot would only hold the driver up
            scope.pause(settle_s)
            return None
        quiet_until = time.monotonic() + settle_s
        patience = scope.within(settle_s + _MAX_SETTLE_S)
        last, reads, self._settled = before if may_stay else None, 0, None
        scope.pause(settle_s if may_stay else 0)
        while True:
            is_last_chance = time.monotonic() >= quiet_until
            scene, reads = self.try_read(), reads + 1
            is_changed = scene is not None and scene.signature != before.signature
            is_awaited = scene is not None and is_changed and (not is_done or is_done(scene))
            self._is_at_rest = bool(scene and last and scene.signature == last.signature)
            if self._is_at_rest and (is_awaited or is_last_chance):
                self._settled = scene
                return scene
            if (not patience.remaining_s and reads >= _MIN_READS) or not scope.remaining_s:
                return scene or (None if last is before and may_stay else last)
            if scene is None:
                if self.reader.death() or self.reader.hold():
                    return None
                scope.pause(_POLL_S)
            elif not is_awaited:
                scope.pause(min(quiet_until - time.monotonic(), 1.0))
            last = scene

    def try_read(self) -> Scene | None:
        """Read the screen once. None if it cannot be read just now."""
        try:
            return self.reader.read_once()
        except DebuggerError as error:
            if error.code == "cancelled":
                raise
            return None

    def report(self, reply: _R, after: Scene | None, subject: ReachedElement | None = None) -> _R:
        """Complete a reply whose summary says, so far, what was done."""
        before, did = self._before, reply.summary
        if after and after is self._settled:
            self.reader.hand_on(after)
        reply.target, reply.warnings = self.reader.screen.target.id, list(self.warnings)
        if scene := after or before:
            reply.app = shown(scene.app[:100])
            reply.warnings += self.reader.warnings(scene)
        if subject:
            reply.selector = stable_selector(subject.scene, subject.element)
            if subject.is_unconfirmed:
                reply.warnings.append(_UNCONFIRMED)
        if before is None:
            reply.summary += "; only a screenshot can show its effect"
        elif after:
            reply.changed = after.signature != before.signature
            reply.diff = diff(before, after) if reply.changed else None
            reply.summary += f"; {self._effect(before, after)}"
        else:
            reply.summary += "; the screen could not be read afterwards"
        logged = self._add_logs(reply, has_left=not (before and after and after.app == before.app))
        reply.summary += f"{logged}."
        dead = self.reader.death()
        if dead and dead.ending and (reply.crash or not dead.ending.is_termination):
            how = f"{reply.crash.process} {reply.crash.reason}" if reply.crash else dead.describe()
            reply.summary = f"{did}; then {how}."
            hint = f"Its last lines are in this reply. Fix it, then {self.reader.call.retry}."
            reply.error = Failure(code="tool_failed", message=reply.summary, hint=hint)
        elif after is None and (hold := self.reader.hold()):
            reply.summary = f"{did}; the app {hold.description}."
            if hold.is_fault:
                reply.error = Failure(code="tool_failed", message=reply.summary, hint=hold.hint)
            else:
                reply.warnings.append(hold.hint)
        elif before and after is None and not reply.error:
            hint = "The input was sent, so call ui_dump before you repeat it."
            reply.error = Failure(code="not_ready", message=reply.summary, hint=hint)
        return reply

    def with_effects(self, error: DebuggerError, after: Scene | None) -> DebuggerError:
        """Add the app's lines and any crash to an error that came after some input."""
        effects = self.report(ActionReply(summary=""), after)
        shown = effects.model_dump(include={"target", "logs", "crash", "issues", "requests"})
        return error.with_evidence(**shown)

    def _effect(self, before: Scene, after: Scene) -> str:
        if after.signature == before.signature:
            return "the screen did not change"
        if (alert := after.overlay("alert")) and not before.overlay("alert"):
            return f"now in front is {overlay_name(after, alert)}"
        return "the screen changed" + ("" if self._is_at_rest else " and is still changing")

    def _add_logs(self, reply: ActionReply, has_left: bool) -> str:
        """Fill in the lines and any crash, and return a clause on them."""
        if self._window is None:
            return "" if reply.changed else ", and no capture is running to show logs"
        scope = self.call.scope.renewed(_DEATH_S if has_left else 0)
        for _ in scope.polls(0.05) if has_left else ():
            if self.reader.death():
                break
        window = self._window.extended(scope)
        capture = window.capture
        reply.crash = brief_for(self.call, capture)
        reply.issues, reported = window_issues(self.call, window)
        reply.requests, failed = caused_in(window, scope)
        reply.issues += failed
        with capture.job.log() as log:
            count = window.line_count(log)
            last = up_to_crash(window, reply.crash).last_app_lines(log, _LOG_LINES)
        reply.logs = fit_last_lines(last, capture.redact, self.call.max_bytes // 4).lines
        reply.capture, reply.since = capture.id, window.since
        ended = "" if capture.status == "running" else f"; {capture.describe()}"
        logged = counted(count, "line") if count else "nothing"
        return f", and the app logged {logged}{reported}{ended}"
