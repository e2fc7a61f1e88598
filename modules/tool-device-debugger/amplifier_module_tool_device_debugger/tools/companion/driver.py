"""The resident driver: idb over a connection that stays open, so no action starts a process."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.programs import find_program
from ..accessibility.details import with_details
from ..accessibility.element import CONTROLS, Point, Tree
from ..accessibility.readers import read_tree
from ..ui_drivers.axe import Axe
from ..ui_drivers.base import KEYS, Driver
from ..ui_drivers.idb import Idb
from .connection import CompanionConnection, ConnectionLost, connect

_TIMEOUT_S = 30.0
_S_PER_CHARACTER = 0.2
_SLOW_KEY_S = 0.15
_NO_STATES = (
    "Some controls were seen only by idb's in-app reader, which does not say whether they are "
    "enabled or selected."
)
_NO_DETAILS = "idb's in-app reader failed, so web content and the parts of rows are missing"


class ResidentIdb(Idb):
    name = "resident idb"
    program = "idb_companion"
    keeps_secrets = True

    def __init__(self, call: Call, connection: CompanionConnection) -> None:
        super().__init__(call.scope, connection.facts.target, call.tool_env, call.store)
        self._call = call
        self._connection = connection
        # Asked when the job started, since asking takes a process.
        self.version = tuple(connection.facts.version or ()) or None
        self._held: list[list[Any]] | None = None  # the inputs of an open batch
        self._fuller: str | None = None  # "": that read failed
        self._merged: tuple[Tree, str | None, Tree] | None = None  # the two reads, and their sum

    def check_input(self) -> None:
        """Do nothing: a companion that drops input gets no job."""

    def read(self) -> Tree:
        try:
            usual = super().read()
        except DebuggerError as error:
            raise self._set_aside_for(error) from None
        if self._merged is None or self._merged[:2] != (usual, self._fuller):
            self._merged = (usual, self._fuller, self._detailed(usual))
        return self._merged[2]

    def fuller_tree(self) -> Tree | None:
        """Return the in-app reader's last tree: empty if it failed, None if there is no reader."""
        try:
            return None if self._fuller is None else read_tree(self._fuller)
        except DebuggerError:
            return Tree([])

    def _detailed(self, usual: Tree) -> Tree:
        if not usual.is_usable or (fuller := self.fuller_tree()) is None:
            return usual
        tree = with_details(usual, fuller)
        # What an earlier read listed may be missing from this one, which must not count as gone.
        tree.blind_spot = usual.blind_spot or (None if fuller.elements else _NO_DETAILS)
        return tree

    def resume_from(self, tree: Tree) -> bool:
        self._merged = (tree, None, tree)
        return super().resume_from(tree)

    def caveats(self) -> list[str]:
        if self._merged is None:
            return []
        tree = self._merged[2]
        has_unknown_states = any(e.is_detail and e.type in CONTROLS for e in tree.elements)
        missed = [f"{tree.blind_spot}."] if tree.blind_spot else []
        return missed + ([_NO_STATES] if has_unknown_states else [])

    def _describe(self) -> str:
        answer = self._look("read")
        self._fuller = answer["fuller"]
        return str(answer["text"])

    def _describe_point(self, x: int, y: int) -> str:
        return str(self._look("hit_test", x=x, y=y)["text"])

    def _look(self, request: str, **arguments: Any) -> dict[str, Any]:
        """Ask something that is safe to ask twice, so a lost connection is simply made again."""
        try:
            return self._ask(request, 0, **arguments)
        except ConnectionLost:
            self._connection = connect(self._call, self.udid)
            return self._ask(request, 0, **arguments)

    def _ask(self, request: str, lasts_s: float, **arguments: Any) -> dict[str, Any]:
        answer = self._connection.ask(self.scope, request, _TIMEOUT_S + lasts_s, **arguments)
        if "fault" not in answer:
            return answer
        failure = self._failure(answer["said"])
        if request != "send":
            raise failure
        failure.evidence.pop("is_passing", None)  # only reads are retried automatically
        raise self._set_aside_for(failure)

    def _set_aside_for(self, error: DebuggerError) -> DebuggerError:
        """Give the connection up if the fault is the companion's, and not the screen's."""
        if error.code in ("tool_failed", "unsupported"):
            self._connection.give_up(error)
            error.hint += " With ui_driver auto, the next call uses another driver."
        return error

    @contextlib.contextmanager
    def batch(self) -> Iterator[None]:
        if self._held is not None:
            yield
            return
        held: list[list[Any]] = []
        self._held = held
        try:
            yield
        finally:
            self._held = None
        self._send(*held)

    def _send(self, *inputs: list[Any], lasts_s: float = 0) -> None:
        if self._held is not None:
            self._held += inputs
        elif inputs:
            keys = sum(len(each[1]) if each[0] == "text" else 1 for each in inputs)
            self._ask("send", lasts_s + keys * _S_PER_CHARACTER, inputs=inputs)

    def _axe_if_turned(self) -> Driver | None:
        """Return AXe for a screen that is turned, since the companion aims only in portrait."""
        if not (self._turn() and self._last_read and find_program(Axe.program)):
            self._require_upright(f"AXe aims in any orientation: {Axe.install}")
            return None
        axe = Axe(self.scope, self.udid, self.env, self.store)
        axe.resume_from(self._last_read[1])
        axe.check_input()
        return axe

    def tap(self, point: Point, count: int = 1) -> None:
        if axe := self._axe_if_turned():
            axe.tap(point, count)
        else:
            self._send(["tap", *point, count])

    def long_press(self, point: Point, duration_s: float) -> None:
        if axe := self._axe_if_turned():
            axe.long_press(point, duration_s)
        else:
            self._send(["tap", *point, 1, duration_s], lasts_s=duration_s)

    def swipe(self, start: Point, end: Point, duration_s: float) -> None:
        if axe := self._axe_if_turned():
            axe.swipe(start, end, duration_s)
        else:
            self._send(["swipe", start, end, duration_s], lasts_s=duration_s)

    def type_text(self, text: str, slowly: bool = False) -> None:
        with self.batch():
            super().type_text(text, slowly)

    def _type_line(self, text: str) -> None:
        # Text comes a character at a time only when it is to be typed slowly.
        self._send(["text", text], *([["pause", _SLOW_KEY_S]] if len(text) == 1 else []))

    @property
    def can_paste(self) -> bool:
        return True

    def clear_text(self, length: int) -> None:
        with self.batch():
            self.press_key("a", ["command"])
            self.press_key("delete")

    def press_key(self, key: str, modifiers: Sequence[str] = (), times: int = 1) -> None:
        self._send(*[["key", KEYS[key], list(modifiers)]] * times)

    def attach_keyboard(self) -> bool:
        """Attach the hardware keyboard. False if the companion cannot."""
        if self.is_old:
            return False
        return "fault" not in self._connection.ask(self.scope, "attach_keyboard", _TIMEOUT_S)

    def _press(self, button: str) -> None:
        self._send(["button", button])

    def _rotate(self, orientation: str) -> None:
        self._send(["rotate", orientation])
