"""AXe, the default driver for simulators."""

import contextlib
import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cached_property

from ...core.errors import DebuggerError
from ...core.programs import Completed
from ..accessibility.element import Point, Tree
from ..versions import Version, dotted
from .base import KEYS, MODIFIERS
from .program import HidDriver, not_up_yet

_DEPENDABLE_TOUCH = (1, 4, 0)
_BATCHES = (1, 5, 0)
_HIT_TESTS = (1, 6, 0)
_TAP_STYLES = (1, 7, 0)  # also landscape, and tabs and back buttons in the tree
_XCODE_27 = (1, 8, 0)
_MAX_SEQUENCE = 100
_HYPHEN_KEY = "45"
_SWIPE_STEP_POINTS = "10"
_LOOK_FIRST = "Call ui_dump before you repeat it."
_SLOW_REPEAT = (
    "AXe reads the whole tree between touches, so the app may have seen separate taps: check the "
    "diff. idb 1.5 and WebDriverAgent send them as one gesture."
)


class Axe(HidDriver):
    name = "AXe"
    program = "axe"
    install = "brew install cameroncooke/axe/axe"
    upgrade = "Run: brew upgrade cameroncooke/axe/axe"
    _has_repeated_a_tap = False
    _held: list[tuple[str, ...]] | None = None  # the commands of an open batch

    @cached_property
    def version(self) -> Version | None:
        """The version, or None for a build from source, which is taken to be recent."""
        stated = super().version
        return stated if stated and stated[0] else None  # no release was numbered 0

    def _is_before(self, version: Version) -> bool:
        return self.version is not None and self.version < version

    def input_problem(self) -> str | None:
        mine = f"AXe {dotted(self.version or ())}"
        if self._is_before(_XCODE_27) and self.versions.is_xcode_27_or_later():
            return f"{mine} cannot deliver input on Xcode 27, which needs {dotted(_XCODE_27)}."
        if self._is_before(_DEPENDABLE_TOUCH):
            return f"{mine} drops touches; the minimum is {dotted(_DEPENDABLE_TOUCH)}."
        return None

    def _blind_spot(self, tree: Tree) -> str | None:
        if not self._is_before(_TAP_STYLES):
            return None
        return (
            f"AXe {dotted(self.version or ())} leaves back buttons, tabs and toolbar pickers out "
            f"of the tree; {dotted(_TAP_STYLES)} lists them. {self.upgrade}"
        )

    def _describe(self) -> str:
        return self._axe("describe-ui").stdout

    @property
    def can_hit_test(self) -> bool:
        return super().can_hit_test and not self._is_before(_HIT_TESTS)

    def _describe_point(self, x: int, y: int) -> str:
        return self._axe("describe-ui", "--point", f"{x},{y}").stdout

    @contextlib.contextmanager
    def batch(self) -> Iterator[None]:
        if self._held is not None or self._is_before(_BATCHES):
            yield
            return
        held: list[tuple[str, ...]] = []
        self._held = held
        try:
            yield
        finally:
            self._held = None
        if len(held) == 1:
            self._send_keys(*held[0])
        elif held:
            # On standard input, which keeps the text off the command line.
            steps = "".join(f"{shlex.join(step)}\n" for words in held for step in _as_steps(words))
            typed = [words[1].lstrip("-") for words in held if words[0] == "type"]
            self._run("batch", "--stdin", "--udid", self.udid, stdin=steps, typed=typed)

    def _send_keys(self, *words: str) -> None:
        if self._held is not None:
            self._held.append(words)
        elif words[0] == "type":
            self._axe("type", "--stdin", stdin=words[1])
        else:
            self._axe(*words)

    def tap(self, point: Point, count: int = 1) -> None:
        self._check_orientation()
        # The default tap style reports success, but does nothing to a toggle or on Xcode 27.
        if self._is_before(_TAP_STYLES):
            words = ["touch", *_at(point), "--down", "--up"]
        else:
            words = ["tap", *_at(point), "--tap-style", "physical"]
        if count == 1:
            self._axe(*words)
        elif self._is_before(_TAP_STYLES):
            raise self.cannot(f"tap twice before {dotted(_TAP_STYLES)}", self.upgrade)
        else:
            # A batch is the fastest way that AXe has to send several taps.
            step = " ".join(["touch", *_at(point), "--down", "--up"])
            self._axe("batch", *["--step", step] * count)
            self._has_repeated_a_tap = True

    def caveats(self) -> list[str]:
        return super().caveats() + ([_SLOW_REPEAT] if self._has_repeated_a_tap else [])

    def long_press(self, point: Point, duration_s: float) -> None:
        self._check_orientation()
        hold = ["--down", "--up", "--delay", f"{duration_s:g}"]
        self._axe("touch", *_at(point), *hold, lasts_s=duration_s)

    def swipe(self, start: Point, end: Point, duration_s: float) -> None:
        self._check_orientation()
        self._axe(
            "swipe",
            *("--start-x", f"{start.x:g}", "--start-y", f"{start.y:g}"),
            *("--end-x", f"{end.x:g}", "--end-y", f"{end.y:g}"),
            *("--duration", f"{duration_s:g}", "--delta", _SWIPE_STEP_POINTS),
            lasts_s=duration_s,
        )

    def _type_line(self, text: str) -> None:
        if text.strip():
            self._send_keys("type", text)
        else:  # it drops leading blank lines
            self.press_key("space", times=len(text))

    def clear_text(self, length: int) -> None:
        with self.batch():
            self.press_key("a", ["command"])
            self.press_key("delete")

    def press_key(self, key: str, modifiers: Sequence[str] = (), times: int = 1) -> None:
        code = str(KEYS[key])
        if modifiers:
            held = ",".join(str(MODIFIERS[modifier]) for modifier in modifiers)
            for _ in range(times):
                self._send_keys("key-combo", "--modifiers", held, "--key", code)
        elif times == 1:
            self._send_keys("key", code)
        else:
            for sent in range(0, times, _MAX_SEQUENCE):
                codes = ",".join([code] * min(_MAX_SEQUENCE, times - sent))
                self._send_keys("key-sequence", "--keycodes", codes)

    def press_button(self, button: str) -> None:
        if button.startswith("volume"):
            raise self.cannot("press volume buttons", "WebDriverAgent on a phone can.")
        self._axe("button", button.replace("_", "-"))

    def _check_orientation(self) -> None:
        if self._is_before(_TAP_STYLES):
            self._require_upright(f"{dotted(_TAP_STYLES)} aims in any orientation. {self.upgrade}")

    def _axe(self, *words: str, stdin: str = "", lasts_s: float = 0) -> Completed:
        return self._run(*words, "--udid", self.udid, stdin=stdin, lasts_s=lasts_s)

    def _own_failure(self, said: str) -> DebuggerError | None:
        if re.search(r"Step (?!1 )\d+ failed: \[(?:key|type)", said):
            message = "AXe failed between the keys, so the field may be cleared or partly filled."
            return DebuggerError("tool_failed", message, _LOOK_FIRST, output=said.strip())
        if re.search(r"Step [2-9] failed", said):
            message = "AXe failed between the taps, so the app got fewer than were asked for."
            return DebuggerError("tool_failed", message, _LOOK_FIRST, output=said.strip())
        if "application frame is unavailable" in said:
            return not_up_yet("AXe could not read the screen, and so sent nothing.")
        if "is not ready for input" in said or "restarted while AXe was connecting" in said:
            return not_up_yet("The simulator is not ready for input yet.", "Try again shortly.")
        if "active Xcode installation" in said or "Confirm Xcode" in said:
            return DebuggerError(
                "missing_tool",
                "AXe cannot use the selected Xcode; it needs 26 or later.",
                "Select one with sudo xcode-select -s, or set DEVELOPER_DIR.",
            )
        if "Unable to determine" in said:
            message = "AXe could not tell how the simulator is turned, and sent nothing."
            hint = "Try again once it has finished rotating; if it lasts, turn it to portrait."
            return DebuggerError("not_ready", message, hint)
        if "outcome is unknown" in said:
            message = "AXe lost track of the touch, which may have landed."
            return DebuggerError("tool_failed", message, _LOOK_FIRST)
        return None


def _as_steps(words: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Write a command as steps of a batch, where text that starts with a hyphen reads as a flag.

    `--` cannot prevent that, since AXe adds --udid after a step's own words.
    """
    if words[0] != "type":
        return [words]
    rest = words[1].lstrip("-")
    hyphens: list[tuple[str, ...]] = [("key", _HYPHEN_KEY)] * (len(words[1]) - len(rest))
    return [*hyphens, ("type", rest)] if rest else hyphens


def _at(point: Point) -> list[str]:
    return ["-x", f"{point.x:g}", "-y", f"{point.y:g}"]
