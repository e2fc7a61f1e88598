"""One SSH connection, from login to a server that has answered. It lives in the link's job."""

import contextlib
import json
import queue
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from ..core.documents import MISSHAPEN, Json, typed
from ..core.errors import DebuggerError
from ..core.jobs.supervisor import RunningJob
from ..core.programs import find_program
from ..core.text import one_line, tail
from ..tools.ssh import Ssh
from .copying import copy_files
from .installing import greeting, starting_script
from .layout import FOLDER, MARK, PACKAGE_FOLDER, code_version, package_files

_EVENTS: dict[str, type] = {"progress": str, "result": dict, "error": dict}
_LOGIN_S = 30
_INSTALL_S = 900
_SSH_SUFFIX_CHARS = 17  # ssh first binds a longer name, which must fit in a socket's path too


def control_path(job: RunningJob) -> Path:
    roomy = str(job.store.socket_path(f"{job.id}.ssh{'-' * _SSH_SUFFIX_CHARS}"))
    return Path(roomy[:-_SSH_SUFFIX_CHARS])


def read_event(line: bytes) -> Json | None:
    """None for a heartbeat, half a line, or whatever else the login prints among the server's."""
    try:
        event: Json = json.loads(line)
        typed(event["id"], str)
        (kind,) = event.keys() - {"id"}
        typed(event[kind], _EVENTS[kind])
        if kind == "error":
            DebuggerError.from_json(event[kind])
    except MISSHAPEN:
        return None
    return event


class SshConnection:
    def __init__(self, job: RunningJob, ssh: Ssh, env: Mapping[str, str]) -> None:
        for program in ("ssh", "rsync"):
            if not find_program(program):
                raise DebuggerError(
                    "missing_tool", f"{program} was not found on this machine.", "Install it."
                )
        self._job, self._ssh = job, ssh
        self._env = {**env, "SSH_ASKPASS_REQUIRE": "never"}  # a jump host ignores BatchMode
        self._writing = threading.Lock()
        self._marks: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as we do)
        self._control = control_path(job)
        self._control.unlink(missing_ok=True)
        self.heard_at = time.monotonic()
        self.is_open = True
        self._child = job.spawn(
            [*ssh.argv(str(self._control), is_master=True), "exec /bin/sh -s"],
            env=self._env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
        )

    def start(self, python: str | None, deliver: Callable[[Json | None], None]) -> None:
        """`deliver` gets each message from the server, then None when the connection has gone."""
        threading.Thread(target=self._read, args=(deliver,), daemon=True).start()
        self._write(greeting())
        self._next_mark(_LOGIN_S)
        version = code_version()
        sharing = self._ssh.argv(str(self._control), is_master=False)
        source, names = PACKAGE_FOLDER.parent, package_files()
        copy_files(self._job.scope, sharing, source, names, f"code/{version}", self._env, True)
        self._write(starting_script(version, python))
        mark = self._next_mark(_LOGIN_S * 2)
        if mark == "installing":
            self._job.scope.progress(f"Installing device-debugger on {self._ssh.host}")
            mark = self._next_mark(_INSTALL_S)
        if mark != f"serving {version}":
            raise self._not_started(mark, version)

    def send(self, message: Json) -> None:
        self._write(json.dumps(message) + "\n")

    def close(self) -> None:
        self.is_open = False
        self._child.kill()
        self._child.wait()

    def _write(self, text: str) -> None:
        assert self._child.stdin
        with self._writing, contextlib.suppress(OSError):  # the reader reports a drop
            self._child.stdin.write(text.encode())
            self._child.stdin.flush()

    def _read(self, deliver: Callable[[Json | None], None]) -> None:
        assert self._child.stdout
        is_serving = False
        for line in self._child.stdout:
            self.heard_at = time.monotonic()
            if is_serving:
                if event := read_event(line):
                    deliver(event)
            elif line.startswith(MARK.encode()):
                mark = line.decode(errors="replace").removeprefix(MARK).strip()
                is_serving = mark.startswith("serving")
                self._marks.put(mark)
        self.is_open = False
        self._marks.put(None)
        deliver(None)

    def _next_mark(self, seconds: float) -> str:
        try:
            mark = self._marks.get(timeout=seconds)
        except queue.Empty:
            raise DebuggerError(
                "timeout",
                f"{self._ssh.host} did not answer within {seconds:g} s.",
                "Check that its login shell starts without asking anything.",
            ) from None
        if mark is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(2)
            raise self._ssh.failure(self._stderr())
        return mark

    def _stderr(self) -> str:
        self._errors.seek(0)
        return tail(self._errors.read(), lines=30)

    def _not_started(self, mark: str, version: str) -> DebuggerError:
        host = self._ssh.host
        if mark == "failed python":
            return DebuggerError(
                "missing_tool",
                f"{host} has no Python 3.11 or later where it was looked for.",
                "Install uv or Python there (brew install uv), or set ssh_python.",
            )
        if mark == "failed install":
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(2)
            return DebuggerError(
                "tool_failed",
                f"device-debugger's dependencies could not be installed on {host}.",
                "It needs to reach a package index once. Or set ssh_python to one that has them.",
                output=tail(self._stderr(), lines=8),
            )
        return DebuggerError(
            "mismatch",
            f"{host} answered {one_line(mark, 40)!r}, but this is version {version}.",
            f"Remove ~/{FOLDER}/code/{version} there; the next call installs it afresh.",
        )
