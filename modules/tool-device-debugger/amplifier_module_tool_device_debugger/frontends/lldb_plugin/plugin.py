"""What the plugin keeps for one lldb: its settings, its socket and its bridge."""

from __future__ import annotations

import contextlib
import os
import sys
from typing import Any

from ...debug.inside import Json
from ...debug.inside.debuggee import Debuggee
from ...debug.inside.server import LldbServer
from .link import BridgeProcess, Problem
from .options import resolve


class Plugin:
    def __init__(self, debugger: Any) -> None:
        self.debugger = debugger
        self.command = ["device-debugger"]
        self.recorded: dict[str, str] = {}
        self.config: Json = {}
        self.is_asked = False  # the agent waits for `agent allow` or `agent deny`
        self._debuggee = Debuggee(debugger, "", is_ours=False)
        self._served_control: bool | None = None  # None: not serving
        self._link: BridgeProcess | None = None
        self._server: LldbServer | None = None
        self._socket = ""

    @property
    def variables(self) -> dict[str, str]:
        """Ours, over those that `lldbinit` recorded: Xcode does not have the shell's."""
        path = filter(None, [self.recorded.get("PATH"), os.environ.get("PATH")])
        return {**self.recorded, **os.environ, "PATH": os.pathsep.join(path)}

    def settings(self, flags: Json) -> Json:
        return resolve({**self.config, **flags}, self.variables)

    def ask(self, question: str, settings: Json) -> None:
        self._open(settings)
        self._debuggee.allowed["control"] = settings["control"]
        self._turn(do="ask", question=question, settings=settings)

    def begin(self, order: str, settings: Json) -> None:
        self._open(settings)  # the stop says which project it is about
        self._turn(do=order, settings=settings)

    def answer(self, is_allowed: bool) -> None:
        if not self.is_asked:
            raise Problem("The agent is not waiting for an answer.")
        self._turn(allow=is_allowed)

    def serve(self, settings: Json) -> None:
        self._open(settings)
        self._served_control = settings["control"]
        self._turn(do="serve", settings=settings)

    def stop_serving(self) -> None:
        self._connect()
        self._served_control = None
        self._turn(do="stop_serving")

    def tell(self, order: str, **arguments: Any) -> None:
        self._connect()
        self._turn(do=order, **arguments)

    def _connect(self) -> None:
        if self._link is None or not self._link.is_alive:
            self.is_asked, self._served_control = False, None
            self._settle()
            self._link = BridgeProcess(self.command, self.variables)
            self._socket = self._turn(do="hello")["socket"]
        if self.is_asked:
            raise Problem("The agent waits for `agent allow` or `agent deny`.")

    def _open(self, settings: Json) -> None:
        self._connect()
        project = settings["project"]
        self._debuggee.root = project and os.path.realpath(os.path.expanduser(project))  # noqa: PTH111
        self._server = self._server or LldbServer(self._debuggee, self._socket)

    def _settle(self) -> None:
        """Between questions, the process is reachable only as `serve` allows."""
        self._debuggee.allowed["control"] = bool(self._served_control)
        if self._server and self._served_control is None:
            self._server.close()
            self._server = None

    def _turn(self, **message: Any) -> Json:
        """Send a message and print what comes back, up to its end or a question for the user."""
        assert self._link
        self.is_asked = False
        self._link.send(**message)
        try:
            with self._server.on_this_thread() if self._server else contextlib.nullcontext():
                last = self._relay(self._link)
            self.is_asked = "ask" in last
        finally:
            if not self.is_asked:
                self._settle()
        if "error" in last:
            raise Problem(last["error"])
        if self.is_asked:
            print(f"{last['ask']} Answer with `agent allow` or `agent deny`.")
        return last

    def _relay(self, link: BridgeProcess) -> Json:
        is_interrupted = False
        while True:
            try:
                message = link.receive(self._server)
                wants_out = getattr(self.debugger, "InterruptRequested", bool)()
            except KeyboardInterrupt:
                message, wants_out = None, True
            if wants_out and not is_interrupted:
                is_interrupted = True
                link.interrupt()
            if message is not None and "say" not in message:
                return message
            if message:
                sys.stdout.write(message["say"])
                sys.stdout.flush()
