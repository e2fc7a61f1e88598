"""The server that a link starts on the Mac: JSON lines over the SSH session's input and output.

A call that is under way when the connection drops runs to its end, and its reply is kept.
"""

import contextlib
import json
import os
import shlex
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from ..core.call import Caller
from ..core.documents import Json, Place
from ..core.errors import as_debugger_error
from ..core.files import write_atomically
from ..core.jobs.job import end_owned_jobs
from ..core.jobs.meta import renew_idle_leases
from ..core.models import Request
from ..core.processes import ProcessId
from ..core.project import Project
from ..core.roles import CallFields, Role, map_by_role, reply_of
from ..core.settings.model import Settings
from ..core.shell_job import BIN_VARIABLE
from ..core.store import Store
from ..manage.push import Pusher
from ..operations.dispatch import dispatch, open_call
from ..remote.layout import FOLDER, MARK, PACKAGE_FOLDER, code_version
from ..remote.mac_side import (
    JournalEntry,
    chunk_of,
    for_caller,
    forget_old_calls,
    with_prefix,
    with_starts,
)
from ..remote.mirror import Mirror, hide_outer_repository

_BEAT_S = 5
_BEATS_BETWEEN_TIDYING = 120
_PUSH_S = 10.0


class SshServer:
    def __init__(self) -> None:
        # Nothing else may write to the session, or hold it open once we have gone.
        self._input, self._output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        with (
            (Path.home() / FOLDER / "server.err").open("ab") as errors,
            Path(os.devnull).open() as null,
        ):
            for descriptor, file in enumerate((null, errors, errors)):
                os.dup2(file.fileno(), descriptor)
        self._writing = threading.Lock()
        self._store = Store.at(os.environ.get("DEVICE_DEBUGGER_HOME"))
        self._handlers: dict[str, Callable[[Json], Json | None]] = {
            "call": self._call,
            "cancel": lambda m: JournalEntry(m["call"]).cancel(),
            "plan": lambda m: {"needed": Mirror.named(m["mirror"]).plan(m["top"], m["stamps"])},
            "commit": lambda m: Mirror.named(m["mirror"]).commit(
                m["top"], m["stamps"], m["digest"], m["links"]
            ),
            "read": lambda m: {"data": chunk_of(m["path"], m["offset"])},
            "push": _push,
            "renew": lambda m: renew_idle_leases(self._store),
            "leave": lambda m: end_owned_jobs(self._store, m["owner"], ProcessId.current()),
        }

    def serve(self) -> None:
        forget_old_calls()
        self._write(f"\n{MARK} serving {code_version()}")
        threading.Thread(target=self._send_heartbeats, daemon=True).start()
        for line in self._input:
            if line.endswith(b"\n"):  # otherwise the connection was cut in the middle of it
                threading.Thread(target=self._answer, args=(json.loads(line),)).start()

    def _send_heartbeats(self) -> None:
        while True:
            for _ in range(_BEATS_BETWEEN_TIDYING):
                time.sleep(_BEAT_S)
                self._write("{}")
            forget_old_calls()

    def _write(self, line: str) -> None:
        with self._writing, contextlib.suppress(OSError):
            self._output.write(f"{line}\n".encode())
            self._output.flush()

    def _answer(self, message: Json) -> None:
        try:
            event = {"result": self._handlers[message["kind"]](message) or {}}
        except Exception as error:
            event = {"error": as_debugger_error(error).to_json()}
        if message["id"]:  # otherwise nobody waits for it
            self._write(json.dumps({"id": message["id"], **event}))

    def _call(self, message: Json) -> Json:
        entry, mirror = JournalEntry(message["id"]), Mirror.named(message["mirror"])
        trees = {} if entry.is_claimed else message["trees"]
        if stale := [top for top in trees if mirror.intact_digest(top) != trees[top]]:
            return {"stale": stale}
        result = entry.once(lambda: self._run(message, entry, mirror))
        return result | {"files": with_starts(result["files"])}

    def _run(self, message: Json, entry: JournalEntry, mirror: Mirror) -> Json:
        root, start, container = (path and mirror.place(path) for path in message["project"])
        start.mkdir(parents=True, exist_ok=True)
        mirror.forget(message["absent"])
        os.environ.update(message["typed"])  # kept, so that restart can type them again
        said = None

        def progress(text: str) -> None:
            nonlocal said
            if text != said:
                said = text
                self._write(json.dumps({"id": entry.id, "progress": text}))

        caller = Caller(
            working_dir=start,
            owner=message["owner"],
            config=_with_local_paths(message["settings"], Settings, message, mirror),
            is_cancelled=entry.is_cancelled,
            progress=progress,
            # The human is on the other machine, so a step that needs approval cannot have it.
            ask_human=(lambda question: False) if message["has_human"] else None,
            pushes=frozenset(message["pushes"]),
            variables=message["variables"],
            project=Project(root, start, container),
        )
        reply = dispatch(_with_local_paths(message["raw"], CallFields, message, mirror), caller)
        model = reply_of(message["raw"]["operation"])
        return for_caller(reply, model, mirror, root, self._store.root, message["host"])


def _with_local_paths(fields: Json, annotation: object, message: Json, mirror: Mirror) -> Json:
    """Translate the caller's paths in a call, or in its settings, to this machine's."""

    def change(text: str, role: Role, _: Place) -> str:
        if not role & (Role.PATH | Role.MAY_HOLD_PATH):
            return text
        rest = text.removeprefix(f"{message['host']}:")
        if rest != text and (Role.PATH in role or rest.startswith(("/", "~"))):  # not host:8080
            return rest
        if Role.PATH in role and text in message["places"]:
            place = mirror.place(message["places"][text])
            place.parent.mkdir(parents=True, exist_ok=True)
            return str(place)
        return with_prefix(role, text, message["project"][0], str(mirror.folder))

    return dict(map_by_role(fields, annotation, change))


def _push(message: Json) -> Json:
    pusher = Pusher(message["cursors"], set(message["told_ended"]))
    home = Path.home() / FOLDER
    caller = Caller(home, message["owner"], project=Project(home, home))
    call = open_call(caller, Request(), _PUSH_S, needs_settings=False)
    look = pusher.take if message["look"] == "take" else pusher.waking
    answer = look(call.with_scope(call.scope.shielded(_PUSH_S)))
    return {"answer": answer, "cursors": pusher.cursors, "told_ended": sorted(pusher.told_ended)}


def _install_command() -> None:
    """Install a script that lets a call's `command` run this version of device-debugger."""
    folder = PACKAGE_FOLDER.parent / "bin"
    folder.mkdir(exist_ok=True)
    code = (
        f"import sys; sys.path.insert(0, {str(PACKAGE_FOLDER.parent)!r}); "
        f"from {PACKAGE_FOLDER.name}.frontends.cli.main import main; main()"
    )
    script = f'#!/bin/sh\nexec {shlex.join([sys.executable, "-P", "-c", code])} "$@"\n'
    write_atomically(folder / "device-debugger", script.encode())
    (folder / "device-debugger").chmod(0o700)
    os.environ[BIN_VARIABLE] = str(folder)
    os.environ["DEVICE_DEBUGGER_SSH_HOST"] = "none"


def main() -> None:
    signal.signal(signal.SIGHUP, lambda *_: None)
    _install_command()
    hide_outer_repository()
    server = SshServer()
    server.serve()
    # Once the main thread has ended, Python refuses the thread pools that a call may yet need.
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join()
