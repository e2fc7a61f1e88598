"""Making sure, before a React Native app starts, that Metro is up and serves this checkout."""

import contextlib
from dataclasses import replace
from pathlib import Path

from ...build.react_native import (
    METRO_JOB,
    ScriptProject,
    has_own_scripts,
    project_around,
    script_project,
)
from ...build.xcode.containers import find_container, folders_upwards
from ...capture.lookup import require_capture
from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.jobs.job import Job, list_jobs
from ...core.jobs.start import start_job
from ...core.programs import find_program
from ...core.text import clean, cut, one_line
from ...targets.abilities.apps import App
from ...targets.target import Target
from ...tools.metro import DEFAULT_PORT, HOST, Listener, bundle_error, listener_on
from .metro_job import MetroSpec, run_metro

_LOCATION = "-RCT_jsLocation"
_RUNTIMES = ("hermes*.framework", "React*.framework")
_START_S = 120
_BUNDLE_S = 300
_OUTPUT_LINES = 12
_DEVELOPMENT_CLIENT = (
    "An Expo development client may open on its launcher, and not on this project. If so, "
    "open_url the address that Metro printed."
)


def with_metro(
    call: Call, app: App, target: Target, args: list[str]
) -> tuple[App, list[str], list[str]]:
    """Return the app, its arguments and notes for the reply. Other apps' are left as they are."""
    if not (project := _project_of(call, app)):
        return app, args, []
    if _LOCATION in args:
        return app, args, [f"args has {_LOCATION}, so whose Metro that is was not checked."]
    port = metro_port(call)
    notes = _bring_up(call, project, port, target)
    if not project.is_expo and any(project.root.glob("index.*[jt]s*")):
        _check_bundle(call, project, port)
    if project.is_expo and project.nearest("node_modules/expo-dev-client"):
        notes.append(_DEVELOPMENT_CLIENT)
    host = HOST if target.traits.is_simulated else _address_in(app)
    # Without this, the app uses an address that it saved earlier, or the port it was built with.
    args = [*args, _LOCATION, f"{host}:{port}"] if host else args
    return replace(app, build=app.build | {"metro_port": port}), args, notes


def used_metro(call: Call, capture_id: str | None) -> bool:
    """Whether an earlier capture's app got its JavaScript from Metro."""
    with contextlib.suppress(DebuggerError):
        return bool(capture_id) and "metro_port" in require_capture(call, capture_id).app.build
    return False


def metro_port(call: Call) -> int:
    usual = call.tool_env.get("RCT_METRO_PORT", "")
    is_port = usual.isdecimal() and 0 < int(usual) < 2**16
    return call.settings.metro_port or (int(usual) if is_port else DEFAULT_PORT)


def scripts_of(call: Call) -> ScriptProject | None:
    """Return the React Native project that a call is about."""
    with contextlib.suppress(DebuggerError):
        return project_around(find_container(call))
    return script_project(folders_upwards(call))


def why_not_ours(
    call: Call, project: ScriptProject, port: int, listener: Listener
) -> DebuggerError | None:
    """Return the refusal, unless what listens is known to be this checkout's Metro."""
    if listener.is_metro and listener.serves(project.root):
        return None
    hint = "Stop it, or set metro_port to a free port, on which launch starts this project's."
    if not listener.is_metro:
        return DebuggerError("busy", f"What listens on port {port} does not answer as Metro.", hint)
    if not listener.root and _own_job(call, project, port):
        return None
    whose = (
        f"serves {one_line(listener.root, 160)}" if listener.root else "does not say whose it is"
    )
    message = f"The Metro on port {port} {whose}, so a verdict could be about other code."
    return DebuggerError("mismatch", message, hint)


def _project_of(call: Call, app: App) -> ScriptProject | None:
    """Return the project whose Metro this app would load, if it is such an app."""
    if not app.path:
        return None
    bundle = Path(app.path)
    is_debug = "Debug" in str(app.build.get("configuration")) or _address_in(app)
    if has_own_scripts(bundle) and not is_debug:
        return None
    has_runtime = any(any(bundle.glob(f"Frameworks/{name}")) for name in _RUNTIMES)
    project = scripts_of(call)
    is_ours = project and ("rebuilt" in app.build or bundle.is_relative_to(project.root))
    return project if is_ours or has_runtime else None


def _address_in(app: App) -> str | None:
    """Return this Mac's address, which a Debug build for a phone has stored."""
    with contextlib.suppress(OSError, UnicodeError):
        return Path(app.path or "", "ip.txt").read_text().strip() or None
    return None


def _bring_up(call: Call, project: ScriptProject, port: int, target: Target) -> list[str]:
    with call.store.lock(f"metro {port}", call.scope, "starting Metro"):
        job, notes = _own_job(call, project, port), []
        is_for_phones = not target.traits.is_simulated
        if job and is_for_phones and job.meta().title == _title(project, port, False):
            job.stop()  # it listens where a phone cannot reach it
            job = None
        if not (listener := listener_on(call.scope, port)):
            job = job or _start(call, project, port, is_for_phones)
            listener = _await(call, job, port)
            notes.append(f"Metro was not running, so it was started on port {port}: job {job.id}.")
    if refusal := why_not_ours(call, project, port, listener):
        raise refusal
    return notes


def _title(project: ScriptProject, port: int, is_for_phones: bool) -> str:
    return f"Metro for {project.root} on {'port ' if is_for_phones else f'{HOST}:'}{port}"


def _own_job(call: Call, project: ScriptProject, port: int) -> Job | None:
    titles = (_title(project, port, False), _title(project, port, True))
    running = [pair for pair in list_jobs(call.store) if pair[1].state != "ended"]
    return next((job for job, meta in running if meta.title in titles), None)


def _start(call: Call, project: ScriptProject, port: int, is_for_phones: bool) -> Job:
    name = "expo" if project.is_expo else "react-native"
    words = ["start", "--port", str(port)]
    if not call.settings.allow_shell:
        raise DebuggerError(
            "not_ready",
            f"Metro is not running on port {port}, and with allow_shell off it is not started.",
            f"Ask the user to run `npx {name} {' '.join(words)}` in {project.root}.",
        )
    if not (program := project.nearest(f"node_modules/.bin/{name}")):
        raise DebuggerError(
            "not_ready",
            f"Metro is not running, and node_modules has no {name} to start it with.",
            f"Run `{project.install_command}` in {project.root}.",
        )
    if not find_program("node"):
        raise DebuggerError(
            "missing_tool",
            "Metro is not running, and node is not on PATH to start it with.",
            "Install Node, or start Metro yourself.",
        )
    if not is_for_phones:
        words += ["--localhost"] if project.is_expo else ["--host", "127.0.0.1"]
    spec = MetroSpec([str(program), *words], project.root)
    return start_job(call, METRO_JOB, _title(project, port, is_for_phones), run_metro, spec)


def _await(call: Call, job: Job, port: int) -> Listener:
    call.scope.progress("Starting Metro")
    what = "did not answer in time"
    for _ in call.scope.within(_START_S).polls(0.2):
        if (listener := listener_on(call.scope, port)) and listener.is_metro:
            return listener
        if job.meta().state == "ended":
            what = "ended as it started"
            break
    job.stop()
    with job.log() as log:
        rows = [line.text for line in log.last(200) if not line.text.lstrip().startswith("at ")]
    output = "\n".join([cut(row, 200) for row in rows if row.strip()][-_OUTPUT_LINES:])
    hint = f"Fix what its output shows, then {call.retry}."
    raise DebuggerError("tool_failed", f"Metro {what}.", hint, output=output, details=job.id)


def _check_bundle(call: Call, project: ScriptProject, port: int) -> None:
    """Build the bundle now, or the app could pass a short check while it still waits for it."""
    call.scope.progress("Bundling the JavaScript")
    if not (error := bundle_error(call.scope, port, _BUNDLE_S)):
        call.scope.check("bundling the JavaScript")
        return
    first = clean(error.message).strip().partition("\n")[0].replace(f"{project.root}/", "")
    file = error.file and call.project.relative(project.root / error.file)
    found = {"file": file, "line": error.line, "message": one_line(first, 300)}
    raise DebuggerError(
        "build_failed",
        f"Metro could not bundle the JavaScript: {one_line(first.rstrip(': .'), 200)}.",
        f"Fix it, then {call.retry}.",
        errors=[{key: value for key, value in found.items() if value}],
    )
