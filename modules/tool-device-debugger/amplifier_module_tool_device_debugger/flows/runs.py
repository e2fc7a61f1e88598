"""The record of a run: its calls and their replies, its images, and which build it was."""

import contextlib
import os
import shutil
import time
from pathlib import Path
from typing import Any

from ..capture.lookup import find_capture
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.files import read_record, write_record
from ..core.history import CallHistory
from ..core.programs import run_program
from ..core.redaction import redact_json
from ..core.roles import reply_of, request_of

AREA = "runs"
VERSION = 1
_FILE = "run.json"
_LATEST = "last_run.json"
_GIT_S = 3.0

Record = dict[str, Any]


def save_run(call: Call, history: CallHistory, secrets: dict[str, str]) -> str:
    folder = call.store.new_entry(AREA, "r")
    record = _described(history, folder, secrets) | {"identity": _identity(call, history)}
    write_record(folder / _FILE, VERSION, record)
    write_record(
        call.store.project_folder(call.project.root) / _LATEST, VERSION, {"run": folder.name}
    )
    return folder.name


def load_run(call: Call, run_id: str | None) -> tuple[Path, Record]:
    latest = read_record(call.store.project_folder(call.project.root) / _LATEST, VERSION) or {}
    if wanted := run_id or latest.get("run"):
        folder = call.store.entry(AREA, wanted)
        if record := read_record(folder / _FILE, VERSION):
            return folder, record
    raise DebuggerError(
        "not_found",
        f"There is no run {run_id}." if run_id else f"There is no run of {call.project.root}.",
        "Call verify, run or run_flow first. id is the run field of its reply.",
    )


def _described(history: CallHistory, folder: Path, secrets: dict[str, str]) -> Record:
    calls = history.nested
    if history.reply.keys() & {"outline", "screenshot"}:  # taken as evidence, not as steps
        is_evidence = [inner.operation for inner in calls[-2:]] == ["ui_dump", "screenshot"]
        calls = calls[:-2] if is_evidence else calls
    steps = [_described(inner, folder, secrets) for inner in calls]
    return {
        "operation": history.operation,
        "parameters": redact_json(history.parameters, request_of(history.operation), secrets),
        "reply": redact_json(history.reply, reply_of(history.operation), secrets),
        "started": history.started,
        "duration_s": round(history.ended - history.started, 2),
        "images": _kept_images(history, folder),
        "steps": steps,
    }


def _kept_images(history: CallHistory, folder: Path) -> dict[str, str]:
    """Copy a call's images, which may be replaced before a report. Returns names by caption."""
    reply = history.reply
    sources = {"Screen": history.picture or reply.get("screenshot")}
    if history.operation == "screenshot":
        sources["Screen"] = reply.get("path")
    elif history.operation == "visual_diff":
        sources["Difference"] = reply.get("path")
    kept = {}
    for caption, source in sources.items():
        if isinstance(source, str):
            name = f"{len(list(folder.iterdir())) + 1}{Path(source).suffix}"
            with contextlib.suppress(OSError):
                shutil.copyfile(source, folder / name)
                kept[caption] = name
    return kept


def _identity(call: Call, history: CallHistory) -> dict[str, str]:
    """Describe the project, app, target, build and revision, for a report's header."""
    identity = {"Project": call.project.root.name}
    with contextlib.suppress(DebuggerError, OSError):
        named = history.reply.get("after", history.reply).get("capture")  # a proof's new side
        if named and (capture := find_capture(call, named)):
            app, target = capture.app, capture.target
            identity["App"] = app.name + (f" ({app.bundle_id})" if app.bundle_id else "")
            identity["Target"] = f"{target.label}, {target.os}"
            if app.build:
                identity["Build"] = ", ".join(f"{k} {v}" for k, v in app.build.items() if v)
            elif app.path:
                changed = time.gmtime(Path(app.path).stat().st_mtime)
                when = time.strftime("%Y-%m-%d %H:%M UTC", changed)
                identity["Build"] = f"{Path(app.path).name} of {when}"
    if revision := _revision(call):
        identity["Source"] = revision
    return identity


def _revision(call: Call) -> str | None:
    root = call.project.root
    if not any(os.path.lexists(folder / ".git") for folder in (root, *root.parents)):
        return None
    argv = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "-uno"]
    try:
        done = run_program(call.scope.shielded(_GIT_S), argv, timeout_s=_GIT_S, cwd=root)
    except DebuggerError:
        return None
    lines = done.stdout.splitlines()
    facts = dict(line[2:].split(" ", 1) for line in lines if line.startswith("# branch."))
    if not facts.get("branch.oid", "(").isalnum():
        return None
    edited = ", with uncommitted changes" if any(line[:1] != "#" for line in lines) else ""
    return f"{facts['branch.oid'][:12]} on {facts['branch.head']}{edited}"
