"""Starting an app, and judging it."""

from ....core.call import AsStep, Call
from ....core.documents import Json
from ....core.history import InFlows, InJournal
from ....core.models import Failure
from ....verify.launch.models import Attach, Launch, LaunchReply
from ....verify.models import GateReply, GateRequest, Run, Verify, VerifyReply
from ...registry import LONG_S, OverSsh, Risk, operation

_LAUNCH = InJournal.RESETS | InJournal.LAUNCHES


def _is_unchanged_here(call: Call, parameters: Json) -> bool:
    """Whether `gate` needs no verdict. The Mac has the verdicts, but only this machine has git."""
    from ....verify.gate import Gate

    return Gate(call.scope, call.store, call.project.root).since_base(parameters.get("base")).is_ok


def _has_checked(step: Json, reply: Json) -> bool:
    """Whether a step had checks or steps of its own. A bare command only has to succeed."""
    return bool(reply.get("checks") or reply.get("steps"))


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
    from ....verify import operations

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
    from ....verify.launch.attach import attach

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
    from ....verify import operations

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
    from ....verify import operations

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
    from ....verify import operations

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
    from ....verify.gate import Gate

    ruling = Gate(call.scope, call.store, call.project.root).since_base(request.base)
    failure = Failure(code="verification_failed", message=ruling.reason, hint=ruling.hint)
    return GateReply(
        summary=ruling.reason,
        error=None if ruling.is_ok else failure,
        files=ruling.files,
        run=ruling.verdict.run if ruling.verdict else None,
        warnings=ruling.warnings,
    )
