"""Building an app, ending its old capture, starting it, and checking that it came up."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...capture.capture import Capture, start_capture
from ...capture.logs import fit_lines, last_lines, wait_for_line
from ...capture.lookup import all_captures
from ...capture.stop import end_app
from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.log.format import Kind
from ...core.log.reader import Line
from ...core.models import Failure
from ...core.patterns import Pattern
from ...core.redaction import Redactor
from ...core.text import one_line
from ...crash.models import CrashSummary
from ...debug.app_state import brief_for, hint_at_late_report, hint_to_locate
from ...debug.start import Connector, DebugOptions
from ...targets.abilities.apps import App, Launcher, SourcePlan
from ...targets.choice import remember_use
from ...targets.target import Target
from ...targets.tiers import ability_of
from ..coverage.counters import counting_env
from .app import build_command_of, host_app, ios_app, launch_target
from .models import Launch, LaunchReply, Watch
from .origin import origin_of, sources_now
from .ports import PortState, await_port, require_local_ports

_SURVIVAL_AFTER_READY_S = 0.05
_DEBUGGER_DELAY_S = 1.0  # lldb reads each library as the app loads it


@dataclass(frozen=True)
class Launched:
    capture: Capture
    ready: str | None
    ready_line: Line | None
    port: PortState | None = None

    @property
    def caveats(self) -> list[str]:
        """Clauses that say why being ready proves less than it seems to."""
        is_frameworks = self.ready_line and self.ready_line.kind is Kind.SYSTEM
        return ["ready matched a framework's line, not the app's own"] if is_frameworks else []

    @property
    def missed_ready(self) -> bool:
        missed_line = bool(self.ready) and self.ready_line is None
        return missed_line or (self.port is not None and not self.port.is_ours)


def start_app(
    call: Call, request: Launch, replaces: Sequence[str] = (), debugging: DebugOptions | None = None
) -> Capture:
    """Build and start an app. Its old captures end, as do those that `replaces` names."""
    settings = call.settings
    notes: list[str] = []
    target = launch_target(call, request, replaces, notes)
    if request.ready_port:
        require_local_ports(target)
    launcher = ability_of(call, target, Launcher)
    connector = Connector(call, target, debugging or DebugOptions()) if request.debug else None
    args = request.args
    if args is None:
        args = settings.args if _is_settings_app(call, request, target) else []
    env = settings.env | (request.env or {})
    env |= counting_env(call, target)
    proxy = None
    if request.network:
        from ...network.proxy import Proxy

        proxy = Proxy(call, request.network, target, env)
    # Built first, so that a failed build leaves the old app running.
    sources = sources_now(call)
    if target.traits.runs_programs:
        app, app_notes = host_app(call, request, target, args, env)
        notes += app_notes
    else:
        from .ios import language_notes, with_language
        from .metro import with_metro

        app, app_notes = ios_app(call, request, launcher, Redactor(env))
        args = with_language(args, request)
        app, args, metro_notes = with_metro(call, app, target, args)
        notes += [*app_notes, *metro_notes, *language_notes(app, request.language)]
        if target.traits.is_simulated and not target.is_running:
            notes.append(f"{target.label} was not running, so it was booted.")
    has_built = bool(build_command_of(call, request, target) or app.build.get("rebuilt"))
    origin = origin_of(call, app, args, sources, has_built)
    notes += origin.notes
    target = launcher.bring_up()
    remember_use(call, target)

    def capture_of(plan: SourcePlan) -> Capture:
        if proxy:
            proxy.intercept(launcher, app)
        capture = start_capture(
            call,
            target,
            app,
            plan,
            redact=Redactor(env),
            goal=request.goal,
            push=request.push or settings.push,
            match=settings.match if request.match is None else request.match,
            notes=notes,
        )
        origin.save(capture.job.folder)
        if proxy:
            proxy.follow(capture)
        return capture

    with contextlib.ExitStack() as stack:
        variables = stack.enter_context(proxy.serving()) if proxy else {}
        stack.enter_context(call.turn(target.id))
        _end_replaced(call, target, app, replaces)
        if call.caller.before_install and target.traits.installs_apps and app.bundle_id:
            call.caller.before_install(app.bundle_id)
        call.scope.progress(f"Launching {app.name}")
        if connector:
            return connector.launch(target, app, args, env | variables, capture_of)
        return capture_of(launcher.prepare(app, args, env | variables))


def await_ready(call: Call, request: Launch, capture: Capture) -> Launched:
    ready, port_number = request.ready, request.ready_port
    if _is_settings_app(call, request, capture.target):
        ready = call.settings.ready if ready is None else ready
        if capture.target.traits.has_local_pids:
            port_number = port_number or call.settings.ready_port
    line = port = None
    scope = call.scope if request.timeout_s else call.scope.within(call.settings.ready_s)
    try:
        if ready:
            call.scope.progress(f"Waiting for {one_line(ready, 60)}")
            line = wait_for_line(capture, Pattern(ready, "ready"), 0, scope).line
        if port_number:
            port = await_port(call, capture, port_number, scope, bool(request.timeout_s))
        survival_s = ability_of(call, capture.target, Launcher).survival_s
        survival_s += _DEBUGGER_DELAY_S if request.debug else 0
        survival_s = _SURVIVAL_AFTER_READY_S if ready or port else survival_s
        for _ in call.scope.renewed(survival_s).polls():
            if not capture.refreshed().is_going:
                break
        return Launched(capture.synced(call.scope)[0], ready, line, port)
    except DebuggerError as error:
        raise error.with_evidence(capture=capture.id) from None


def running_build(capture: Capture) -> dict[str, Any]:
    app = capture.app
    return {"bundle_id": app.bundle_id, **app.build} if app.bundle_id else app.build


def describe_capture(call: Call, request: Watch, capture: Capture) -> LaunchReply:
    """Return the fields shared by every reply that starts a capture. The summary is left empty."""
    degraded = [f"Note that {capture.degraded}."] if capture.degraded else []
    return LaunchReply(
        summary="",
        goal=request.goal,
        capture=capture.id,
        target=capture.target.id,
        app=running_build(capture),
        pid=capture.process.pid if capture.process else None,
        state=capture.shown_state,
        log_path=str(capture.job.log_path),
        warnings=[*capture.notes, *degraded, *_push_warnings(call, request, capture)],
    )


def launch_reply(call: Call, request: Launch, launched: Launched) -> LaunchReply:
    capture, line = launched.capture, launched.ready_line
    reply = describe_capture(call, request, capture)
    # Only the ready line has been seen, so nothing after it is skipped by `since=cursor`.
    reply.cursor = line.number if line else 0
    reply.lines = fit_lines([line], capture.redact, call.max_bytes // 4, 1).lines if line else []
    reply.warnings += launched.port.warnings if launched.port else []
    reply.crash = brief_for(call, capture)
    reply.error = _launch_failure(launched, reply.crash, call.retry)
    if reply.error:
        reply.summary = reply.error.message
        reply.lines = [] if reply.crash else last_lines(call, capture)
    elif capture.is_going:
        readiness = " and ready" if line or launched.port else ""
        name = " ".join(filter(None, (capture.app.name, capture.app.build.get("version"))))
        reply.summary = f"{name} is running{readiness} on {capture.target.label}"
        reply.summary = "; ".join([reply.summary, *launched.caveats]) + "."
    else:
        reply.summary = f"{capture.describe()} right after its launch."
    return reply


def _launch_failure(launched: Launched, crash: CrashSummary | None, retry: str) -> Failure | None:
    capture = launched.capture
    ending = capture.ending
    if hold := capture.hold:
        return Failure(code="tool_failed", message=f"{capture.describe()}.", hint=hold.hint)
    port = launched.port
    if capture.status == "running" and port and not port.is_ours:
        return port.failure(capture.app.name, retry)
    if capture.status == "running" and launched.missed_ready and capture.degraded:
        return Failure(
            code="timeout",
            message=f"{capture.app.name} is running, but its ready line "
            f"{one_line(launched.ready or '', 80)} was not seen, and {capture.degraded}.",
            hint=f"The line may have been missed. Raise timeout_s, or {retry}.",
        )
    if capture.status == "running" and launched.missed_ready:
        return Failure(
            code="timeout",
            message=f"{capture.app.name} is running, but never logged the ready line "
            f"{one_line(launched.ready or '', 80)}.",
            hint="Compare ready with its last lines, or raise timeout_s. It is still captured.",
        )
    finished_cleanly = ending is not None and ending.exit_code == 0 and not crash
    if capture.status == "running" or (finished_cleanly and not launched.missed_ready):
        return None
    when = "before it was ready" if launched.missed_ready else "right after its launch"
    comma = "," if "," in capture.describe() else ""  # closes "ended, for a reason ..."
    return Failure(
        code="tool_failed",
        message=f"{capture.describe()}{comma} {when}{port.held_by if port else ''}.",
        hint=hint_to_locate(crash, retry)
        or hint_at_late_report(capture)
        or f"Its last lines are in this reply, and logs has the rest. Fix it, then {retry}.",
    )


def _is_settings_app(call: Call, request: Launch, target: Target) -> bool:
    """Whether this is the app that the settings name, so that their `args` and `ready` apply."""
    stated, usual = request.program, call.settings.program
    if target.traits.installs_apps:
        ids = {request.bundle_id, call.settings.bundle_id} - {None}
        return not usual and len(ids) <= 1
    if request.product or request.scheme or request.app_path:
        return not usual and call.settings.product in (None, request.product)
    return not stated or not usual or call.project.path(stated) == call.project.path(usual)


def _end_replaced(call: Call, target: Target, app: App, replaces: Sequence[str]) -> None:
    for old in all_captures(call):
        is_same_app = old.target.id == target.id and old.app.key == app.key
        if old.meta.state != "ended" and (is_same_app or old.id in replaces):
            end_app(call, old, "a new launch replaced it")


def _push_warnings(call: Call, request: Watch, capture: Capture) -> list[str]:
    push = capture.facts.push
    if push == "wake" and push in call.caller.pushes:
        return [
            "push=wake steers a turn that is running, but nothing can start a new one. "
            "To block until a line comes, use wait."
        ]
    asked = request.match or request.push not in (None, "off")
    if asked and push == "off":
        return ["match has no effect with push=off; logs grep filters lines."]
    if asked and push == "wake" and call.caller.pushes:
        return ["This host cannot steer a turn, so push=wake acts as context. Use wait to block."]
    if asked and not call.caller.pushes:
        return ["push and match have no effect here: only Amplifier takes pushed lines. Use wait."]
    return []
