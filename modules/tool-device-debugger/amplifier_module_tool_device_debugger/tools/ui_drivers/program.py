"""The base of AXe and idb: a driver that runs a program to send touches and key codes."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from ...core.errors import DebuggerError
from ...core.programs import Completed, run_program
from ...core.scope import Scope
from ...core.store import Store
from ...core.text import one_line
from ..accessibility.element import Element, Point, Tree
from ..accessibility.readers import read_hit, read_tree
from ..versions import Version, Versions, parse_version
from .base import Driver, Orientation

_TIMEOUT_S = 30.0
_S_PER_CHARACTER = 0.2
_STUCK = (
    "Just after a boot or a launch this passes. If it lasts, the simulator's CoreSimulatorBridge "
    "is stuck, whatever the message says about a dialog: call boot with show=true, and if that "
    "does not help, shutdown and boot, or use another simulator."
)


def not_up_yet(why: str, hint: str = _STUCK) -> DebuggerError:
    return DebuggerError("not_ready", why, hint, is_passing=True)


class HidDriver(Driver):
    program: ClassVar[str]
    install: ClassVar[str]  # a command
    upgrade: ClassVar[str]  # a hint
    can_rotate: ClassVar[bool] = False

    def __init__(
        self, scope: Scope, udid: str, env: Mapping[str, str], store: Store | None = None
    ) -> None:
        self.versions = Versions(scope, env, store)
        self.store = store
        self.scope = scope
        self.udid = udid
        self.env = env
        self.stands_in_because: str | None = None  # why the driver that `auto` prefers is not used
        # What the program printed, and the tree. A tree that another driver read has no text.
        self._last_read: tuple[str | None, Tree] | None = None

    @cached_property
    def version(self) -> Version | None:
        return parse_version(self.versions.recall([self.program, "--version"], self.program))

    def input_problem(self) -> str | None:
        """Why this version drops input on the installed Xcode, if it is known to."""
        return None

    @abstractmethod
    def _describe(self) -> str: ...

    @abstractmethod
    def _describe_point(self, x: int, y: int) -> str: ...

    @abstractmethod
    def _type_line(self, text: str) -> None: ...

    def _blind_spot(self, tree: Tree) -> str | None:
        """What this version may have left out of the tree."""
        return None

    def _own_failure(self, said: str) -> DebuggerError | None:
        """Translate an error that only this program prints."""
        return None

    def check_input(self) -> None:
        if problem := self.input_problem():
            self.versions.forget()
            raise DebuggerError("unsupported", f"{problem} Nothing was sent.", self.upgrade)

    def read(self) -> Tree:
        text = self._describe()
        if self._last_read is None or self._last_read[0] != text:
            try:
                tree = read_tree(text)
            except DebuggerError as error:
                if error.code != "invalid_input":
                    raise
                if not text.strip():
                    raise not_up_yet(f"{self.name} printed no tree.") from None
                message = f"{self.name} answered badly. {error.message}"
                raise DebuggerError("tool_failed", message, f"Try again. {self.upgrade}") from None
            tree.blind_spot = self._blind_spot(tree)
            self._last_read = (text, tree)
        return self._last_read[1]

    def resume_from(self, tree: Tree) -> bool:
        self._last_read = (None, tree)
        return True

    @property
    def can_hit_test(self) -> bool:
        # Neither program converts a hit test's point for a screen that is turned.
        return self._turn() is None

    def hit_test(self, point: Point) -> Element | None:
        try:
            return read_hit(self._describe_point(int(point.x), int(point.y)))
        except DebuggerError as error:
            if error.evidence.get("is_passing"):  # the same error means "nothing is there"
                return None
            raise

    def caveats(self) -> list[str]:
        missed = self._last_read and self._last_read[1].blind_spot
        return [note for note in (missed and f"{missed}.", self.stands_in_because) if note]

    def note_turn(self, orientation: Orientation) -> None:
        """Remember whether the device was turned upside down, since no tree shows that."""
        if self.store and orientation == "portrait_upside_down":
            self.store.area("displays")
            self._upside_down_mark(self.store).touch()
        elif self.store:
            self._upside_down_mark(self.store).unlink(missing_ok=True)

    def _upside_down_mark(self, store: Store) -> Path:
        return store.root / "displays" / f"{self.udid}.upside-down"

    def _require_upright(self, remedy: str) -> None:
        """Refuse unless in portrait, for a version that always aims in portrait coordinates."""
        if how := self._turn():
            raise self.cannot(f"aim {how}", f"Call configure with orientation=portrait. {remedy}")

    def _turn(self) -> str | None:
        """Say how the screen is turned, or None in portrait."""
        bounds = self._last_read[1].bounds if self._last_read else None  # a read precedes any touch
        if bounds is not None and bounds.w > bounds.h:
            return "in landscape"
        return "upside down" if self.store and self._upside_down_mark(self.store).exists() else None

    def can_type(self, text: str) -> bool:
        """Whether a US keyboard has a key for every character."""
        return text.isascii() and text.replace("\n", "").isprintable()

    def type_text(self, text: str, slowly: bool = False) -> None:
        for number, line in enumerate(text.split("\n")):
            if number:
                self.press_key("return")
            # Starting the program once for each character is what slows it down.
            for piece in line if slowly else filter(None, [line]):
                self._type_line(piece)

    def _run(
        self, *words: str, stdin: str = "", lasts_s: float = 0, typed: Sequence[str] = ()
    ) -> Completed:
        done = run_program(
            self.scope,
            [self.program, *words],
            timeout_s=_TIMEOUT_S + lasts_s + len(stdin) * _S_PER_CHARACTER,
            stdin=stdin.encode(),
            env=self.env,
        )
        if done.exit_code:
            # The error may quote the typed text, which can be a secret.
            said = done.output_tail
            for text in (stdin, *typed):
                said = said.replace(text, "...") if text[2:] else said
            failure = self._failure(said)
            if not any(word.startswith("describe") for word in words[:2]):
                failure.evidence.pop("is_passing", None)  # only reads are retried automatically
            raise failure
        return done

    def _failure(self, said: str) -> DebuggerError:
        if own := self._own_failure(said):
            return own
        if "No simulator with UDID" in said or "no matching target" in said:  # AXe; idb
            message = f"{self.name} knows no simulator {self.udid}."
            return DebuggerError("not_found", message, "Choose one from list_targets.")
        if "No translation object" in said:
            return not_up_yet("The simulator's accessibility service is not answering.")
        if "is not booted" in said:
            return DebuggerError("not_ready", f"Simulator {self.udid} is not booted.", "Call boot.")
        if "SimulatorKit" in said:
            message = f"{self.name} cannot load this Xcode's SimulatorKit."
            return DebuggerError("unsupported", message, self.upgrade)
        lines = [line for line in said.splitlines() if line.strip()]
        reason = next((line for line in lines if "error" in line.lower()), "".join(lines[-1:]))
        return DebuggerError(
            "tool_failed",
            f"{self.name} failed: {one_line(reason) or 'it gave no reason'}",
            "Call ui_dump to see where things stand; doctor checks the driver.",
            output=said.strip(),
        )
