"""The journal that `save_flow` reads: one JSON line for each call since a session's launch."""

import os
from pathlib import Path
from typing import Any

from ..core.call import Call
from ..core.documents import Place
from ..core.errors import DebuggerError
from ..core.files import stamped, unstamped, write_atomically
from ..core.history import CallHistory, InFlows, InJournal
from ..core.jobs.job import AREA as JOBS
from ..core.redaction import MIN_SECRET_CHARS, BlanketRedactor, Redactor, secrets_of
from ..core.roles import Role, map_by_role, request_of, roles_in
from ..core.store import short_hash
from .variables import references, with_names

AREA = "journals"
VERSION = 1
MAX_BYTES = 2**20
_FILE = "calls.jsonl"
Entry = dict[str, Any]
_ONLY_FOR_THIS_CALL = ("project", "max_bytes", "target", "capture", "force", "keep_app", "push")


def record(call: Call, declared: InJournal) -> None:
    """Add a finished call to its parent's history, or else to the journal and the runs."""
    history, is_launch = call.history, InJournal.LAUNCHES in declared
    if history.parent:
        _keep_verdict(call, declared)
        history.parent.nested.append(history)
        is_shown = history.in_flows is InFlows.PICTURED or is_launch
        if history.take_picture and is_shown and "screenshot" not in history.reply:
            count = len(history.parent.nested)
            history.picture = history.take_picture()
            del history.parent.nested[count:]  # the screenshot is not a step of the run
        return
    selectors = {ref: keys for each in history.walk() for ref, keys in each.selectors.items()}
    for each in history.walk():
        each.parameters = _without_refs(each, selectors)
    secrets = secrets_of(history, call.settings.env | _app_env(call, history))
    reply = history.reply
    if InJournal.KEEPS_RUN in declared and reply.keys() & {"verdict", "capture", "proof"}:
        from .runs import save_run

        reply["run"] = save_run(call, history, secrets)
        _keep_verdict(call, declared)
    if InJournal.COMPARES in declared:
        if "proof" in reply and (last := history.nested[-1]).operation == "verify":
            _write_entry(call, _entry(last, secrets), starts_afresh=True)
    elif InJournal.REPLAYS in declared:
        if history.parameters.get("keep_app"):  # what is done next starts from the flow's end
            _write_entry(call, _entry(history, {}) | {"parameters": {}}, starts_afresh=True)
    elif reply["ok"] or "verdict" in reply or (is_launch and "capture" in reply):
        _write_entry(call, _entry(history, secrets), InJournal.RESETS in declared)


def _keep_verdict(call: Call, declared: InJournal) -> None:
    """Record a verdict for `gate` and `prove`. A step's verdict is only part of its caller's."""
    history = call.history
    if InJournal.KEEPS_RUN not in declared or call.caller.is_step or "verdict" not in history.reply:
        return
    from ..verify.source_evidence import keep_verdict
    from .flow import flow_file

    is_flow = InJournal.REPLAYS in declared
    keep_verdict(call, flow_file(call.project, history.parameters["path"]) if is_flow else None)


def read_entries(call: Call) -> list[Entry]:
    """Read the caller's journal, or else that of whoever last worked in the project."""
    files = [folder / _FILE for folder in call.store.entries(AREA, _prefix(call))]
    files = [file for file in files if file.is_file()]
    if not files:
        return []
    file = max(files, key=lambda file: (file == _own_file(call), file.stat().st_mtime))
    data = file.read_bytes()
    if len(data) > MAX_BYTES:
        raise DebuggerError(
            "too_large",
            "Too much was done since the last launch to save it as one flow.",
            "Launch again, repeat the steps that matter, and save those.",
        )
    entries = [unstamped(line, VERSION, file) for line in data.splitlines()]
    if None in entries:
        raise DebuggerError(
            "tool_failed",
            "The record of what was done is damaged, so a flow would lack steps.",
            "Launch again and repeat them.",
        )
    return sorted(filter(None, entries), key=lambda entry: entry["started"])


def _write_entry(call: Call, entry: Entry, starts_afresh: bool) -> None:
    file = _own_file(call)
    call.store.area(AREA)
    file.parent.mkdir(mode=0o700, exist_ok=True)
    line = stamped(VERSION, entry) + b"\n"
    if starts_afresh:
        write_atomically(file, line)
        return
    descriptor = os.open(file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    try:
        if os.fstat(descriptor).st_size <= MAX_BYTES:
            os.write(descriptor, line)
    finally:
        os.close(descriptor)


def _prefix(call: Call) -> str:
    return "h" + short_hash(str(call.project.root))[:8]


def _own_file(call: Call) -> Path:
    session = short_hash(call.owner.partition("/")[0])[:8]  # sub-agents share their parent's
    return call.store.root / AREA / (_prefix(call) + session) / _FILE


def _app_env(call: Call, history: CallHistory) -> dict[str, str]:
    """Return the app's `env` from its launch, since a later command may repeat a token in it."""
    capture = history.reply.get("capture")
    redact = Redactor.load(call.store.entry(JOBS, capture)) if capture else Redactor()
    if isinstance(redact, BlanketRedactor):  # any word of a command may be that token
        commands = filter(None, (each.parameters.get("command") for each in history.walk()))
        return {f"SECRET_COMMAND_{number}": line for number, line in enumerate(commands, 1)}
    return redact.env


def _without_refs(history: CallHistory, selectors: dict[str, Any]) -> Any:
    """Return a call's parameters with each ref replaced by a selector that holds in any run."""
    roles = roles_in(history.parameters, request_of(history.operation))

    def replaced(value: Any, place: Place) -> Any:
        ref = value.get("ref") if isinstance(value, dict) else value
        # A label inside a selector is no ref, however much it looks like one.
        is_key_of_selector = Role.SELECTOR in roles[place[:-1]] and place[-1] != "within"
        is_whole = not is_key_of_selector or isinstance(place[-1], int)
        if Role.SELECTOR in roles[place] and is_whole and isinstance(ref, str):
            return selectors.get(ref.strip().removeprefix("@"), value)
        if isinstance(value, dict):
            return {key: replaced(item, (*place, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [replaced(item, (*place, index)) for index, item in enumerate(value)]
        return value

    return replaced(history.parameters, ())


def _entry(history: CallHistory, secrets: dict[str, str]) -> dict[str, Any]:
    long_enough = {value: name for value, name in secrets.items() if len(value) >= MIN_SECRET_CHARS}
    used: set[str] = set()

    def redact(text: str, role: Role, place: Place) -> str:
        if place[-1] == "operation":
            return text
        is_whole_secret = text in secrets and role & (Role.SECRET | Role.VARIABLES)
        redacted = with_names(text, role, {text: secrets[text]} if is_whole_secret else long_enough)
        used.update(set(references(redacted)) & set(secrets.values()))
        return redacted

    stated = {
        key: value for key, value in history.parameters.items() if key not in _ONLY_FOR_THIS_CALL
    }
    return {
        "operation": history.operation,
        "parameters": map_by_role(stated, request_of(history.operation), redact),
        "variables": sorted(used),
        "ok": history.reply["ok"],
        "target": history.reply.get("target"),
        "started": history.started,
        "ended": history.ended,
    }
