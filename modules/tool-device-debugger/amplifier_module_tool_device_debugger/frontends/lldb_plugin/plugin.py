"""What the plugin keeps for one lldb: its settings, its socket and its end of the bridge."""

from __future__ import annotations

import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import tempfile
from typing import Any

from ...debug.inside import Json
from ...debug.inside.debuggee import Debuggee
from ...debug.inside.server import LldbServer
from .options import resolve


class Problem(Exception):
    """An error whose text says what went wrong and what to do."""


class _BridgeProcess:
    def __init__(self, command: list[str], variables: dict[str, str]) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (lives as long as the process)
        self._unread = b""
        try:
            # In a session of its own, so that a Ctrl-C for the debugged program spares it.
            self.child = subprocess.Popen(
                [*command, "lldbinit", "--bridge"],
                env={name: text for name, text in variables.items() if name != "PYTHONHOME"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                start_new_session=True,
            )
        except OSError as error:
            raise Problem(
                f"Could not start {command[0]}: {error.strerror}. "
                "Run `device-debugger lldbinit --install` again."
            ) from None

    def send(self, **message: Any) -> None:
        assert self.child.stdin
        with contextlib.suppress(OSError):  # `receive` notices that it has gone
            self.child.stdin.write(json.dumps(message).encode() + b"\n")
            self.child.stdin.flush()

    def receive(self, server: LldbServer | None) -> Json | None:
        """Return the next message, or None after 0.1 s. Answer the server's clients meanwhile."""
        assert self.child.stdout
        if b"\n" not in self._unread:
            sources: list[Any] = [self.child.stdout, *([server.listener] if server else [])]
            ready = select.select(sources, [], [], 0.1)[0]
            if server and server.listener in ready:
                server.answer_waiting()
            if self.child.stdout in ready:
                data = os.read(self.child.stdout.fileno(), 2**16)
                if not data:
                    raise self._exit_problem()
                self._unread += data
        if b"\n" not in self._unread:
            return None
        line, _, self._unread = self._unread.partition(b"\n")
        message: Json = json.loads(line)
        return message

    def _exit_problem(self) -> Problem:
        self.child.wait()
        self._errors.seek(0)
        said = self._errors.read().decode(errors="replace").strip()[-600:]
        return Problem(f"device-debugger ended unexpectedly. Try again.\n{said}".strip())


class Plugin:
    def __init__(self, debugger: Any) -> None:
        self.debugger = debugger
        self.command = ["device-debugger"]
        self.recorded: dict[str, str] = {}
        self.config: Json = {}
        self.is_asked = False  # the agent waits for `agent allow` or `agent deny`
        self._debuggee = Debuggee(debugger, "", is_ours=False)
        self._served_control: bool | None = None  # None: not serving
        self._bridge: _BridgeProcess | None = None
        self._server: LldbServer | None = None
        self._socket = ""

    @property
    def variables(self) -> dict[str, str]:
        """The environment, over what `lldbinit` recorded: Xcode lacks the shell's variables."""
        path = filter(None, [self.recorded.get("PATH"), os.environ.get("PATH")])
        return {**self.recorded, **os.environ, "PATH": os.pathsep.join(path)}

    def settings(self, flags: Json) -> Json:
        return resolve({**self.config, **flags}, self.variables)

    def ask(self, question: str, settings: Json) -> None:
        self._open(settings)
        self._debuggee.allowed["control"] = settings["control"]
        self._exchange(do="ask", question=question, settings=settings)

    def begin(self, order: str, settings: Json) -> None:
        self._open(settings)  # the stop says which project it is about
        self._exchange(do=order, settings=settings)

    def answer(self, is_allowed: bool) -> None:
        if not self.is_asked:
            raise Problem("The agent is not waiting for an answer.")
        self._exchange(allow=is_allowed)

    def serve(self, settings: Json) -> None:
        self._open(settings)
        self._served_control = settings["control"]
        self._exchange(do="serve", settings=settings)

    def stop_serving(self) -> None:
        self._connect()
        self._served_control = None
        self._exchange(do="stop_serving")

    def tell(self, order: str) -> None:
        self._connect()
        self._exchange(do=order)

    def _connect(self) -> None:
        if self._bridge is None or self._bridge.child.poll() is not None:
            self.is_asked, self._served_control = False, None
            self._reset_access()
            self._bridge = _BridgeProcess(self.command, self.variables)
            self._socket = self._exchange(do="hello")["socket"]
        if self.is_asked:
            raise Problem("The agent waits for `agent allow` or `agent deny`.")

    def _open(self, settings: Json) -> None:
        self._connect()
        project = settings["project"]
        self._debuggee.root = project and os.path.realpath(os.path.expanduser(project))  # noqa: PTH111
        self._server = self._server or LldbServer(self._debuggee, self._socket)

    def _reset_access(self) -> None:
        """Allow only the access that `serve` granted, now that the question is over."""
        self._debuggee.allowed["control"] = bool(self._served_control)
        if self._server and self._served_control is None:
            self._server.close()
            self._server = None

    def _exchange(self, **message: Any) -> Json:
        """Send a message and print what comes back, up to its end or a question for the user."""
        assert self._bridge
        self.is_asked = False
        self._bridge.send(**message)
        try:
            with self._server.on_this_thread() if self._server else contextlib.nullcontext():
                last = self._relay(self._bridge)
            self.is_asked = "ask" in last
        finally:
            if not self.is_asked:
                self._reset_access()
        if "error" in last:
            raise Problem(last["error"])
        if self.is_asked:
            print(f"{last['ask']} Answer with `agent allow` or `agent deny`.")
        return last

    def _relay(self, bridge: _BridgeProcess) -> Json:
        is_interrupted = False
        while True:
            try:
                message = bridge.receive(self._server)
                wants_interrupt = getattr(self.debugger, "InterruptRequested", bool)()
            except KeyboardInterrupt:
                message, wants_interrupt = None, True
            if wants_interrupt and not is_interrupted:
                is_interrupted = True
                bridge.child.send_signal(signal.SIGINT)
            if message is not None and "say" not in message:
                return message
            if message:
                sys.stdout.write(message["say"])
                sys.stdout.flush()
