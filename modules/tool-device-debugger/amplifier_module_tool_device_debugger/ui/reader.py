"""Reads a scene from a target or from a saved tree."""

import re
import time
from dataclasses import dataclass
from typing import TypeVar

from ..capture.capture import Capture
from ..capture.hold import Hold, debugger_of, hold_by
from ..capture.lookup import nearby_captures, running_captures, target_for
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.files import read_user_file
from ..core.text import clean, decode_saved
from ..debug.app_state import brief_for, refuse_if_stopped
from ..targets.abilities.screen import Screen
from ..targets.tiers import ability_of
from ..tools.accessibility.readers import read_tree
from .hit_tests import HitTester, overlap_warnings
from .memory import ScreenMemory
from .models import ScreenReply
from .outline import app_name
from .scene import SYSTEM_NAMES, Scene
from .text import comparable, shown

_R = TypeVar("_R", bound=ScreenReply)
_MAX_TREE_BYTES = 100 * 2**20
_NOT_READY_S = 8.0
_COLD_S = 30.0  # after a launch: users report 5 to 30 s on a simulator that has just booted
_RESTARTED_S = 12.0
_RETRY_S = 0.25
# An older tree is only a first look. This is about what one read by AXe takes.
_FRESH_S = 1.0
# Two reads closer than this could both fall on one frame of an animation.
_READ_SPACING_S = 0.05
_CI_STAMP = re.compile(r"^\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.,]*Z?\]? ", re.MULTILINE)
NO_APP_TREE = "the app is running, but no tree of its own has been seen since its launch"
_SPARSE = (
    "The tree is sparse. Web views and custom drawing are missing from it, so what is not "
    "listed may still be on screen: check a screenshot."
)


@dataclass(frozen=True)
class SettledScene:
    """A screen that two reads have shown to be at rest."""

    target_id: str
    driver: str
    scene: Scene
    read_at: float


class SceneReader:
    """Reads one target's screen during one call.

    Every screen operation creates one first, so the constructor refuses an app that a debugger has
    stopped.
    """

    def __init__(self, call: Call, screen: Screen) -> None:
        refuse_if_stopped(call, screen.target.id)
        self.call = call
        self.screen = screen
        self.capture: Capture | None = next(iter(running_captures(call, screen.target.id)), None)
        self._trees = screen.reader()
        self.hit_tests = HitTester(self._trees)
        self.memory = ScreenMemory(call.store, screen.target.id)
        self._last: Scene | None = None
        self._read_at = 0.0
        self._next_read_at = 0.0

    @classmethod
    def of(cls, call: Call, target: str | None) -> "SceneReader":
        """Create a reader for the named target, or for the one that dispatch would choose."""
        return cls(call, ability_of(call, target_for(call, Screen, target), Screen))

    def read(self) -> Scene:
        """Read the screen. Wait while accessibility is not ready, then restart it once."""
        outcome = self._read_within(max(_NOT_READY_S, self._cold_s))
        if isinstance(outcome, DebuggerError) and self._restart_accessibility():
            outcome = self._read_within(_RESTARTED_S)
            if isinstance(outcome, DebuggerError):
                outcome.message += " Restarting the accessibility bridge did not help."
        if self.capture and self._cold_s:
            self.memory.note_waited_for(self.capture.id)
        if isinstance(outcome, DebuggerError):
            raise outcome
        return outcome

    def warm_up(self) -> bool:
        """Wait for the first tree of an app that was just launched. Return whether it had to."""
        if not self._cold_s:
            return False
        try:
            self.read()
        except DebuggerError:
            if not self.death():
                raise
        return True

    @property
    def _has_shown_app(self) -> bool:
        return self.capture is None or self.memory.has_shown(self.capture.id)

    @property
    def _cold_s(self) -> float:
        """How much longer the first tree of an app that was just launched may take."""
        capture = self.capture
        if not capture or capture.app.is_log_only or self._has_shown_app:
            return 0.0
        if self.memory.has_waited_for(capture.id):
            return 0.0
        return max(0.0, capture.meta.created + _COLD_S - time.time())

    def _read_within(self, seconds: float) -> Scene | DebuggerError:
        """Return the scene, or else the last error that was worth another try."""
        scope = self.call.scope
        outcome: Scene | DebuggerError | None = None
        for _ in scope.within(min(seconds, scope.remaining_s * 0.6)).polls(_RETRY_S):
            try:
                outcome = self.read_once()
            except DebuggerError as error:
                if error.code == "timeout" and outcome:
                    break
                if error.code != "not_ready" or not error.evidence.get("is_passing"):
                    raise
                outcome = DebuggerError(error.code, error.message, error.hint)
                if self._cold_s and self.death():
                    break
                continue
            # The home screen stays in the tree until a launched app takes its place.
            if not self._cold_s or not self.is_before_app(outcome):
                break
        assert outcome
        return outcome

    def _restart_accessibility(self) -> bool:
        if self.memory.was_just_restarted or self.death():
            return False
        try:
            is_restarted = self.screen.restart_accessibility()
        except DebuggerError:
            self.call.scope.check_cancelled()
            return False
        if is_restarted:
            self.memory.note_restart()
        return is_restarted

    def hand_on(self, scene: Scene) -> None:
        """Leave a screen that is at rest, and was the last to be read, for the next step."""
        target_id, driver = self.screen.target.id, self._trees.name
        self.call.history.settled = SettledScene(target_id, driver, scene, self._read_at)

    def inherited(self) -> tuple[Scene, bool] | None:
        """Return the screen that the step just before left at rest, and whether it is fresh."""
        parent = self.call.history.parent
        left: SettledScene | None = parent.nested[-1].settled if parent and parent.nested else None
        if not left or (left.target_id, left.driver) != (self.screen.target.id, self._trees.name):
            return None
        if not self._trees.resume_from(left.scene.tree):
            return None
        scene = Scene(left.scene.tree, self.call.history.selectors, self.memory.was_typed)
        return scene, time.monotonic() - left.read_at < _FRESH_S

    def read_once(self) -> Scene:
        """Read the screen with no retry. An error worth retrying has the evidence `is_passing`."""
        self.call.scope.pause(self._next_read_at - time.monotonic())
        self._next_read_at = time.monotonic() + _READ_SPACING_S
        refuse_if_stopped(self.call, self.screen.target.id)  # an action may have stopped it
        try:
            tree = self._trees.read()
        except DebuggerError as error:
            if error.code == "timeout":  # elsewhere that code means that the app was too slow
                error.with_evidence(screen_unreadable=True)
            raise
        self._read_at = time.monotonic()
        if not tree.is_usable:
            raise _empty_tree("The accessibility tree").with_evidence(is_passing=True)
        if self._last is None or self._last.tree is not tree:
            self._last = Scene(tree, self.call.history.selectors, self.memory.was_typed)
            self.call.history.scenes.append((self.screen.target.id, self._last))
        self._last.forget_hit_tests()  # pages can change places with no change to the tree
        if self.capture and not self._has_shown_app and not self.shows_another_app(self._last):
            self.memory.note_shown(self.capture.id)
        return self._last

    def is_before_app(self, scene: Scene) -> bool:
        """Whether the tree is still the home screen's, though the launched app is running."""
        if self._has_shown_app or (self.capture and self.capture.app.is_log_only):
            return False
        return _is_system(scene) and not scene.modal and not self.death()

    def earlier_scenes(self, scene: Scene) -> list[Scene]:
        """List the reads of this same screen that this call and its steps have made."""
        place = (self.screen.target.id, scene.app, scene.title)
        return [old for on, old in self.call.history.scenes if (on, old.app, old.title) == place]

    def warnings(self, scene: Scene) -> list[str]:
        """List the reasons why this scene may not show all of the app."""
        found = [*self._trees.caveats(), *saved_warnings(scene)]
        if self.capture and self.shows_another_app(scene):
            front = app_name(scene)
            found.insert(0, f"This screen belongs to {front}, not to {self.capture.app.name}.")
        elif not self.capture and (dead := self.death(scene)):
            found.insert(0, f"This screen is the system's: earlier, {dead.describe()}.")
        return found

    def explained(self, error: DebuggerError, scene: Scene) -> DebuggerError:
        """Add why the screen may not be the expected one, starting with a crash."""
        if dead := self.death(scene):
            error.message += f" {dead.describe()}."
            error.hint = f"{self.call.retry.capitalize()}."
            error.with_evidence(crash=brief_for(self.call, dead))
        elif self.is_before_app(scene):
            error.message += f" {NO_APP_TREE.capitalize()}."
            error.with_evidence(screen_unreadable=True)
        return error.with_evidence(target=self.screen.target.id, warnings=self.warnings(scene))

    def hold(self) -> Hold | None:
        """Return the debugger's hold, if it has the app stopped."""
        return hold_by(debugger_of(self.capture.job)) if self.capture else None

    def death(self, scene: Scene | None = None) -> Capture | None:
        """Return the capture of an app that ended in this call, or whose death left this screen."""
        if self.capture:
            now = self.capture.refreshed()
            return now if now.ending else None
        if scene is None or not _is_system(scene):
            return None
        here = (c for c in nearby_captures(self.call) if c.target.id == self.screen.target.id)
        last = next(here, None)
        return last if last and last.ending and not last.ending.is_termination else None

    def shows_another_app(self, scene: Scene) -> bool:
        """Whether something other than the launched app is in front."""
        if self.capture is None or comparable(scene.app) == comparable(self.capture.app.name):
            return False
        # A display name need not be the executable's, so another name alone proves nothing.
        process, pid = self.capture.process, scene.tree.root.pid
        if process and not scene.tree.has_geometry:  # captions come from several processes
            return process.pid not in {element.pid for element in scene.tree.elements}
        if process and pid:
            return process.pid != pid
        return _is_system(scene) or scene.app.endswith("-Runner")


def saved_scene(call: Call, path: str) -> Scene:
    file = call.project.path(path)
    text = decode_saved(read_user_file(file, _MAX_TREE_BYTES))
    text = _CI_STAMP.sub("", clean(text) if "\x1b" in text else text)
    tree = read_tree(text)
    if not tree.is_usable:
        raise _empty_tree(f"The tree in {file.name}")
    return Scene(tree, call.history.selectors)


def with_source(reply: _R, scene: Scene | None, reader: SceneReader | None) -> _R:
    """Fill in the target and the app that a reply describes, and the scene's warnings."""
    reply.target = reader.screen.target.id if reader else None
    if scene:
        reply.app = shown(scene.app[:100])
        saved = [] if reader else [*saved_warnings(scene), *overlap_warnings(scene)]
        reply.warnings = reader.warnings(scene) if reader else saved
    return reply


def _is_system(scene: Scene) -> bool:
    return scene.tree.has_geometry and scene.app in SYSTEM_NAMES


def saved_warnings(scene: Scene) -> list[str]:
    return [_SPARSE] if scene.is_sparse else []


def _empty_tree(which: str) -> DebuggerError:
    return DebuggerError(
        "not_ready",
        f"{which} is empty or 0x0: accessibility was not ready, which is not a blank screen.",
        "Relaunch the app and read it again; if it lasts, shut the simulator down and boot it.",
    )
