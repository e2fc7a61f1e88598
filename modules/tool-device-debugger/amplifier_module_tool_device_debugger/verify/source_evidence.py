"""Evidence of whether the app is today's code, and the record of what each verdict is about."""

import contextlib
import time
from dataclasses import replace
from pathlib import Path

from ..build import sources as tracking
from ..build.sources import Sources
from ..build.verdicts import VerdictRecord, check_id, environment_id, save_verdict
from ..capture.capture import Capture
from ..capture.lookup import find_capture
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.history import CallHistory
from ..tools import git
from .evidence import JUDGING_S, Evidence, Observation
from .launch.origin import HOW_TO_BUILD, Origin, listed, sources_now
from .models import VerifyReply
from .verdict import Findings, Reason


class SourceEvidence(Evidence):
    """How the running app relates to the sources as they are."""

    def __init__(self, seen: Observation) -> None:
        super().__init__(seen)
        self._origin: Origin | None = None

    @property
    def gap(self) -> str | None:
        return self._origin.sources.doubt if self._origin else "the app's sources are unknown"

    def report(self, found: Findings, reply: VerifyReply) -> None:
        call, window = self.seen.call, self.seen.window
        origin = self._origin = Origin.load(window.capture.job.folder) if window else None
        if window is None or origin is None:
            return
        capture = window.capture
        if origin.stale and origin.is_surely_stale:
            found.doubts.append(Reason(origin.stale, HOW_TO_BUILD))
        if call.caller.is_step or capture.meta.created >= call.history.started:
            return  # a step's caller warns for it, and a launch has just looked
        reply.warnings += [] if origin.is_surely_stale else origin.notes
        if edited := _edits_since(call, capture, origin):
            reply.warnings.append(
                f"{capture.app.name} started before the last edit of "
                f"{listed(call, origin.sources, edited)}. Unless it reloads by itself, "
                f"this verdict is about the old code: {call.retry}."
            )


def keep_verdict(call: Call, flow: Path | None) -> None:
    """Record a finished call's verdict, with the sources that its app started from."""
    history, reply = call.history, call.history.reply
    call = call.with_scope(call.scope.shielded(JUDGING_S))
    capture = find_capture(call, reply["capture"]) if "capture" in reply else None
    root = Path(capture.meta.project) if capture else call.project.root
    now = tracking.fingerprint(call.scope, call.store, root)
    # With no app, the command was all that ran, and it read the files as they are.
    origin = Origin.load(capture.job.folder) if capture else Origin(now)
    if origin is None:
        origin = Origin(Sources(str(root), doubt="the app was not launched from this project"))
    elif capture and (written := _written_by(call, origin.sources, now)):
        sources = tracking.with_files_of(origin.sources, now, written)
        origin = replace(origin, sources=sources, written=sorted({*origin.written, *written}))
        origin.save(capture.job.folder)
    record = VerdictRecord(
        verdict=reply["verdict"],
        sources=replace(origin.sources, doubt=origin.stale)
        if origin.is_surely_stale
        else origin.sources,
        check=check_id(history.operation, history.parameters, flow),
        has_real_check=any(map(_has_checked, history.walk())),
        operation=history.operation,
        summary=reply["summary"],
        time=time.time(),
        run=reply.get("run"),
        capture=reply.get("capture"),
        written=origin.written,
    )
    if record.verdict == "failed" and now.commit:
        with contextlib.suppress(DebuggerError):
            ignored = filter(tracking.is_source, git.status(call.scope, Path(now.top)).ignored)
            environment = environment_id(call.caller.variables)
            record = replace(record, environment=environment, ignored=list(ignored))
    save_verdict(call.store, root, record)


def _has_checked(history: CallHistory) -> bool:
    """Say whether a call compared the app with something expected. A tap alone does not."""
    is_comparison = history.operation in ("wait", "wait_for", "visual_diff")
    return is_comparison or bool(history.reply.get("checks") or history.parameters.get("expect"))


def _edits_since(call: Call, capture: Capture, origin: Origin) -> list[str]:
    """Name the sources that changed since the launch, but not the app's data or the trigger."""
    with contextlib.suppress(DebuggerError):
        same_project = capture.meta.project == str(call.project.root)
        now = sources_now(call) if same_project else origin.sources
        changed = tracking.differences(call.scope, origin.sources, now)
        existed = set(tracking.source_names(call.scope, origin.sources)) if changed else set()
        data = {*origin.written, *_written_by(call, origin.sources, now)}
        command = call.history.parameters.get("command") or ""
        return [
            name
            for name in changed
            if (name not in data if name in existed else tracking.is_code(name))
            and (name in existed or Path(name).name not in command)
        ]
    return []


def _written_by(call: Call, before: Sources, now: Sources) -> list[str]:
    """Name the data files that changed during this call, which the app or the check wrote."""

    def is_recent(name: str) -> bool:
        with contextlib.suppress(OSError):
            return now.path(name).lstat().st_ctime >= call.history.started
        return False

    with contextlib.suppress(DebuggerError):
        changed = tracking.differences(call.scope, before, now)
        return [name for name in changed if not tracking.is_code(name) and is_recent(name)]
    return []
