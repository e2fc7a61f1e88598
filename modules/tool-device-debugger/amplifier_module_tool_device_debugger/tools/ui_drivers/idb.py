"""idb, the driver for simulators where AXe is not installed."""

import json
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import psutil

from ...core.errors import DebuggerError
from ...core.programs import Completed, find_program
from ..accessibility.element import Point, Tree
from ..versions import Version, dotted, parse_version
from .axe import Axe
from .base import KEYS, Orientation, cut_at_depth
from .program import HidDriver, not_up_yet

COMPANIONS_FILE = Path("/tmp/idb/state")
_COMPANION = "idb_companion"
_NEW_COMMANDS = (1, 5, 0)
_XCODE_27 = (1, 5, 1)
_YEAR_OF_1_5 = 2026
# A recent companion may silently stop at these limits. Its manual applies them to every read; its
# source applies them only to kinds of read that we do not use.
_MAX_NODES, _MAX_DEPTH = 3000, 50


class Idb(HidDriver):
    name = "idb"
    program = "idb"
    install = "brew install facebook/fb/idb"
    can_rotate = True
    upgrade = f"Run: brew upgrade facebook/fb/idb-companion facebook/fb/idb; or {Axe.install}"
    keeps_secrets = False  # `idb ui text` takes its text only as an argument

    @cached_property
    def version(self) -> Version | None:
        """The companion's version. It does not print one, so Homebrew is asked."""
        path = str(Path(find_program(_COMPANION) or "").resolve())
        if in_cellar := parse_version(path.partition("/Cellar/")[2]):
            return in_cellar
        listed = self.versions.recall(["brew", "list", "--versions", "idb-companion"], _COMPANION)
        return max(filter(None, map(parse_version, listed.split())), default=None)

    @cached_property
    def _old_build_year(self) -> int | None:
        said = self.versions.recall([_COMPANION, "--version"], _COMPANION)
        found = re.search(r'"build_date"\s*:\s*"[^"]*?(\d{4})', said)
        return int(found[1]) if found and int(found[1]) < _YEAR_OF_1_5 else None

    def _is_before(self, version: Version) -> bool:
        return self.version < version if self.version else self._old_build_year is not None

    @property
    def is_old(self) -> bool:
        """Whether the companion is from before 1.5, whose trees leave out more than AXe's do."""
        return self._is_before(_NEW_COMMANDS)

    def input_problem(self) -> str | None:
        if not self._is_before(_XCODE_27) or not self.versions.is_xcode_27_or_later():
            return None
        which = dotted(self.version) if self.version else f"from {self._old_build_year}"
        return (
            f"idb's companion {which} reads the tree but drops all input on Xcode 27, which "
            f"needs {dotted(_XCODE_27)}."
        )

    def _blind_spot(self, tree: Tree) -> str | None:
        if len(tree.elements) != _MAX_NODES:
            return cut_at_depth(tree, self.name, _MAX_DEPTH)
        return f"idb stops at {_MAX_NODES} elements, so the tree is probably cut short"

    def _describe(self) -> str:
        return self._ui("describe-all", "--nested").stdout

    def _describe_point(self, x: int, y: int) -> str:
        return self._ui("describe-point", str(x), str(y)).stdout

    def tap(self, point: Point, count: int = 1) -> None:
        if count == 1:
            self._ui("tap", *self._at(point))
        else:
            self._needs_new_commands("tap twice")
            self._ui("multi-tap", *self._at(point), "--count", str(count))

    def long_press(self, point: Point, duration_s: float) -> None:
        self._ui("tap", *self._at(point), "--duration", f"{duration_s:g}", lasts_s=duration_s)

    def swipe(self, start: Point, end: Point, duration_s: float) -> None:
        path = [*self._at(start), *self._at(end)]
        self._ui("swipe", *path, "--duration", f"{duration_s:g}", lasts_s=duration_s)

    def _type_line(self, text: str) -> None:
        as_data = ["--", text] if text.startswith("-") else [text]
        self._run("ui", "text", "--udid", self.udid, *as_data, lasts_s=len(text) / 5)

    @property
    def can_paste(self) -> bool:
        return not self.is_old

    def clear_text(self, length: int) -> None:
        # Select All needs a modifier, which old versions cannot hold.
        self.press_key("right", times=length)
        self.press_key("delete", times=length)

    def press_key(self, key: str, modifiers: Sequence[str] = (), times: int = 1) -> None:
        code = str(KEYS[key])
        if modifiers:
            self._needs_new_commands("hold a modifier key")
            for _ in range(times):
                self._ui("key", code, *(f"--{modifier}" for modifier in modifiers))
        elif times == 1:
            self._ui("key", code)
        elif times:
            self._ui("key-sequence", *[code] * times, lasts_s=times / 5)

    def press_button(self, button: str) -> None:
        if button.startswith("volume"):
            raise self.cannot("press volume buttons", "WebDriverAgent on a phone can.")
        self._press(button.upper())

    def _press(self, button: str) -> None:
        self._ui("button", button)

    def rotate(self, orientation: Orientation) -> None:
        self._needs_new_commands("rotate the device")
        self._rotate(orientation.upper())
        self.note_turn(orientation)

    def _rotate(self, orientation: str) -> None:
        self._ui("rotate", orientation)

    def _needs_new_commands(self, do: str) -> None:
        if self.is_old:
            raise self.cannot(f"{do} before {dotted(_NEW_COMMANDS)}", self.upgrade)

    def _at(self, point: Point) -> list[str]:
        self._require_upright(f"AXe aims in any orientation: {Axe.install}")
        return [str(int(point.x)), str(int(point.y))]

    def _ui(self, *words: str, lasts_s: float = 0) -> Completed:
        return self._run("ui", *words, "--udid", self.udid, lasts_s=lasts_s)

    def _own_failure(self, said: str) -> DebuggerError | None:
        if "Connection refused" in said or "Failed to connect to companion" in said:
            return DebuggerError(
                "not_ready",
                "idb still lists a companion for this simulator that has died.",
                f"Run: idb disconnect {self.udid}",
            )
        if "SpringBoard is not running" in said or "SpringBoard has crashed" in said:
            return not_up_yet("The simulator's SpringBoard is not running.")
        if "no companion executable" in said:
            message = "idb is installed without idb_companion, which does its work."
            return DebuggerError("missing_tool", message, f"Run: {self.install}")
        if "invalid choice" in said or "unrecognized arguments" in said:
            return DebuggerError("unsupported", "This idb is too old for that.", self.upgrade)
        return None


def stale_companions(file: Path = COMPANIONS_FILE) -> list[str]:
    """The UDIDs whose local companion idb still lists though it is gone."""
    try:
        listed = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return []
    entries = [e for e in listed if isinstance(e, dict)] if isinstance(listed, list) else []
    return [str(entry.get("udid")) for entry in entries if _is_gone(entry)]


def _is_gone(entry: dict[str, object]) -> bool:
    pid, socket = entry.get("pid"), entry.get("path")
    if isinstance(pid, int) and not psutil.pid_exists(pid):
        return True
    return isinstance(socket, str) and not Path(socket).exists()
