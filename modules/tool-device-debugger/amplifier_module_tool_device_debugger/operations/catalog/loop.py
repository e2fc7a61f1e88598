"""The verification loop."""

from ...build.models import AwaitedReply
from ...capture import models as captures
from ...core import store
from ...core.call import AsStep, Call
from ...core.documents import Json
from ...core.history import InFlows
from ...core.jobs.job import AREA as JOBS
from ...core.models import Failure, Request
from ...flows.models import InJournal
from ...manage.models import (
    DoctorReply,
    InputReply,
    Prune,
    PruneReply,
    SendInput,
    Status,
    StatusReply,
    Wait,
)
from ...targets.models import ListTargets, TargetsReply
from ...verify.launch.models import Attach, Launch, LaunchReply
from ...verify.models import GateReply, GateRequest, Run, Verify, VerifyReply
from ..help import Help, HelpReply, help_on, search_help
from ..registry import OverSsh, Risk, operation

LONG_S = 1800
_LAUNCH = InJournal.RESETS | InJournal.LAUNCHES
_LOCAL = OverSsh(stays_here=lambda call, parameters: True)


def _is_stored_here(call: Call, parameters: Json) -> bool:
    """Whether the details asked for are this machine's own, such as a bug's traceback."""
    return any(call.store.entry(area, parameters["id"]).is_dir() for area in (store.AREA, JOBS))


def _is_unchanged_here(call: Call, parameters: Json) -> bool:
    """Whether `gate` needs no verdict. The Mac has the verdicts, but only this machine has git."""
    from ...verify.gate import Gate

    return Gate(call.scope, call.store, call.project.root).since_base(parameters.get("base")).is_ok


def _has_checked(step: Json, reply: Json) -> bool:
    """Whether a step had checks or steps of its own. A bare command only has to succeed."""
    return bool(reply.get("checks") or reply.get("steps"))


@operation(
    Risk.READ_ONLY,
    example={"topic": "verify"},
    positional="topic",
    needs_settings=False,
    over_ssh=_LOCAL,
)
def help(call: Call, request: Help) -> HelpReply:
    """Describe an operation, a group of them, or a subject; or search them all with query."""
    return search_help(request) if request.query else help_on(request.topic)


@operation(Risk.READ_ONLY, example={}, timeout_s=120, needs_settings=False, over_ssh=_LOCAL)
def doctor(call: Call, request: Request) -> DoctorReply:
    """Check what this machine is ready for, and say what to fix first."""
    if call.settings.ssh_host:
        from ...remote.calls import examine_both_ends

        return examine_both_ends(call)
    from ...manage.doctor.run import examine

    return examine(call)


@operation(Risk.READ_ONLY, example={"query": "host"}, positional="query")
def list_targets(call: Call, request: ListTargets) -> TargetsReply:
    """List the usable targets, running ones first."""
    from ...targets.choice import overview

    return overview(call, request)


@operation(
    Risk.CHANGES_STATE,
    example={"program": "python3", "args": ["-m", "http.server"], "ready": "Serving"},
    timeout_s=LONG_S,
    in_journal=_LAUNCH,
)
def launch(call: Call, request: Launch) -> LaunchReply:
    """Build and start an app, and capture its output.

    It replaces a running instance of the same app. The call fails if the app dies at once.
    In an Xcode project it needs no parameter: it builds if anything changed, installs, and boots
    the project's last simulator if none is booted.
    """
    from ...verify import operations

    return operations.launch(call, request)


@operation(
    Risk.CHANGES_STATE,
    example={"bundle_id": "com.example.Weather"},
    positional="bundle_id",
    in_journal=InJournal.RESETS,
)
def attach(call: Call, request: Attach) -> LaunchReply:
    """Capture an iOS app or process that is already running, without restarting it.

    It captures only the system log, so print output is missed and no_log cannot pass. It does not
    work for a host program: launch that instead.
    """
    from ...verify.launch.attach import attach

    return attach(call, request)


@operation(
    Risk.CHANGES_STATE,
    example={
        "goal": "The index page is served",
        "program": "python3",
        "args": ["-m", "http.server", "8000"],
        "ready": "Serving",
        "command": "curl -fs localhost:8000",
        "expect": [{"log": "GET / .* 200"}, {"no_log": "Traceback"}],
    },
    timeout_s=LONG_S,
    as_step=AsStep(proves=_has_checked),
    in_journal=_LAUNCH | InJournal.KEEPS_RUN,
)
def verify(call: Call, request: Verify) -> VerifyReply:
    """Launch an app, trigger it with steps or a command, and judge what they caused.

    Only a passed verdict is ok. With no steps or command, the launch itself is judged. Afterwards
    the app keeps running and is still captured, but its lines are no longer pushed. timeout_s
    limits the launch and the command separately. steps are calls, such as tap, that run in order
    before the command and stop at the first failure. See topic=expect.
    """
    from ...verify import operations

    return operations.launch_and_judge(call, request)


@operation(
    Risk.CHANGES_STATE,
    example={"command": "curl -s localhost:8000/missing", "expect": [{"log": " 404 "}]},
    timeout_s=LONG_S,
    positional="command",
    in_flows=InFlows.SAVED,
    as_step=AsStep(proves=_has_checked, takes_capture=True),
    in_journal=InJournal.KEEPS_RUN,
)
def run(call: Call, request: Run) -> VerifyReply:
    """Trigger and judge an app that is already running, as verify does.

    With no capture the command still runs, but log checks are inconclusive.
    """
    from ...verify import operations

    return operations.run(call, request)


@operation(
    Risk.CHANGES_STATE,
    example={},
    timeout_s=LONG_S,
    as_step=AsStep(is_allowed=False),
    in_journal=_LAUNCH | InJournal.KEEPS_RUN,
)
def restart(call: Call, request: Verify) -> VerifyReply:
    """Repeat this project's last launch or verify, with its build if it has one.

    Any parameter overrides the remembered one. command="" clears the command and its
    expectations, so that only the launch is repeated.
    """
    from ...verify import operations

    return operations.restart(call, request)


@operation(
    Risk.READ_ONLY,
    example={},
    positional="base",
    as_step=AsStep(is_allowed=False),
    over_ssh=OverSsh(stays_here=_is_unchanged_here, reads_project=True),
)
def gate(call: Call, request: GateRequest) -> GateReply:
    """Say whether the changed sources have a passed verdict behind them.

    It is ok when no source differs from base, or when a passed verdict with a real check covers
    the sources as they are and none has failed on them since. Otherwise it names the files. It
    builds and runs nothing. base defaults to HEAD if sources are uncommitted, else the merge base.
    """
    from ...verify.gate import Gate

    ruling = Gate(call.scope, call.store, call.project.root).since_base(request.base)
    failure = Failure(code="verification_failed", message=ruling.reason, hint=ruling.hint)
    return GateReply(
        summary=ruling.reason,
        error=None if ruling.is_ok else failure,
        files=ruling.files,
        run=ruling.verdict.run if ruling.verdict else None,
        warnings=ruling.warnings,
    )


@operation(
    Risk.READ_ONLY,
    example={"since": 120, "grep": "Weather"},
    positional="capture",
    as_step=AsStep(takes_capture=True),
)
def logs(call: Call, request: captures.Logs) -> captures.LogsReply:
    """Read the lines of a running or finished capture.

    To read on, pass the reply's cursor as since. Plain output has no log levels, so the level
    filter infers them from words such as "ERROR" and "warning:".
    """
    from ...capture.logs import read_logs

    return read_logs(call, request)


@operation(
    Risk.READ_ONLY,
    example={"match": "Signed in", "since": 120},
    positional="match",
    in_flows=InFlows.SAVED,
    as_step=AsStep(proves=lambda step, reply: True, takes_capture=True, waits_for_line=True),
)
def wait(call: Call, request: Wait) -> AwaitedReply:
    """Block until a line matches, the app ends, or timeout_s passes.

    With job, it waits for a build, test or clean instead, and returns that operation's reply.
    """
    if request.job:
        from ...build.runs import wait_for_job

        return AwaitedReply(**dict(wait_for_job(call, request.job)))
    from ...manage.status import wait

    return AwaitedReply(**dict(wait(call, request)))


@operation(
    Risk.CHANGES_STATE,
    example={"text": "yes"},
    positional="text",
    in_flows=InFlows.SAVED,
    as_step=AsStep(
        proves=lambda step, reply: bool(step.get("match")),
        is_unobserved=lambda step, reply: not reply.get("lines") and reply["state"] == "running",
        takes_capture=True,
    ),
)
def send_input(call: Call, request: SendInput) -> InputReply:
    """Type a line at a host program's prompt (its stdin), and return what it prints in answer.

    It waits for match, or else up to settle_s for any line, and then for a pause. With
    submit=false it sends bare keys: the characters U+0003 and U+0004 are Ctrl-C and Ctrl-D.
    """
    from ...manage.input import send_input

    return send_input(call, request)


@operation(Risk.READ_ONLY, example={}, positional="capture")
def status(call: Call, request: Status) -> StatusReply:
    """Show the captures and jobs of this session and this project."""
    from ...manage.status import status

    return status(call, request)


@operation(
    Risk.CHANGES_STATE, example={}, idempotent=True, positional="capture", needs_settings=False
)
def stop(call: Call, request: captures.Stop) -> captures.StopReply:
    """Stop recording. The app stays up unless keep_app=false, and the log stays readable."""
    if request.job:
        from ...build.runs import stop_job

        return captures.StopReply(summary=stop_job(call, request.job))
    from ...capture.stop import stop

    return stop(call, request)


@operation(
    Risk.CHANGES_STATE,
    example={},
    idempotent=True,
    positional="capture",
    in_flows=InFlows.STEP,
    as_step=AsStep(takes_capture=True),
)
def terminate(call: Call, request: captures.Terminate) -> captures.StopReply:
    """End an app, and its capture with it."""
    from ...capture.stop import terminate

    return terminate(call, request)


@operation(
    Risk.READ_ONLY,
    example={"id": "d41c7", "grep": "error"},
    positional="id",
    over_ssh=OverSsh(stays_here=_is_stored_here),
)
def details(call: Call, request: captures.Details) -> captures.PageReply:
    """Read the full text behind a summary."""
    from ...capture.logs import read_details

    return read_details(call, request)


@operation(
    Risk.DESTRUCTIVE,
    example={"older_than_days": 7, "confirm": True},
    timeout_s=600,
    idempotent=True,
    over_ssh=OverSsh(also_runs_here=True),
)
def prune(call: Call, request: Prune) -> PruneReply:
    """Free space in the store, for every project. Running jobs are kept.

    It deletes old logs, details, screenshots and videos, runs and their reports, fetched files,
    symbols and the store's DerivedData. Files that you saved with path are not in the store.
    """
    from ...manage.prune import prune

    return prune(call, request)
