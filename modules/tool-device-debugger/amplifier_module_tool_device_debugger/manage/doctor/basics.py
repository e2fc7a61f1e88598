"""Checks of the settings, the store, host programs, the debugger and the UI drivers."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator

from ...core.call import OWNER_VARIABLE, Call
from ...core.errors import DebuggerError, did_you_mean
from ...core.jobs.job import list_jobs
from ...core.programs import find_program
from ...core.settings.layers import VARIABLE_PREFIX, load_settings
from ...core.settings.model import Settings
from ...core.text import counted, one_line
from ...targets import wda
from ...targets.runner_spec import RunnerFacts
from ...tools import usb
from ...tools.llvm import require_llvm
from ...tools.ui_drivers import NO_DRIVER, NO_DRIVER_HINT, UI_DRIVERS
from ...tools.ui_drivers.idb import Idb, stale_companions
from ...tools.ui_drivers.program import HidDriver
from ...tools.versions import dotted
from ..models import HealthCheck

# What every tier needs: readable settings and a store to write to.

_LOW_DISK_BYTES = 2**30


def check_basics(call: Call) -> Iterator[HealthCheck]:
    yield _settings(call)
    yield _store(call)


def _settings(call: Call) -> HealthCheck:
    file = call.project.settings_file
    try:
        load_settings(call.caller.config, file, os.environ)
    except DebuggerError as error:
        return HealthCheck(
            name="settings", status="fail", detail=error.message, remediation=error.hint
        )
    for variable in os.environ:
        name = variable.removeprefix(VARIABLE_PREFIX).lower()
        is_ours = variable.startswith(VARIABLE_PREFIX) and variable != OWNER_VARIABLE
        if is_ours and name not in Settings.model_fields:
            return HealthCheck(
                name="settings",
                status="warn",
                detail=f"{variable} is not a setting, and is ignored.",
                remediation=did_you_mean(name, Settings.model_fields) + "Rename or unset it.",
            )
    detail = str(file) if file else f"Defaults; {call.project.root} has no settings file."
    return HealthCheck(name="settings", status="ok", detail=detail)


def _store(call: Call) -> HealthCheck:
    root = call.store.root
    try:
        with tempfile.TemporaryFile(dir=call.store.area("jobs")) as probe:
            probe.write(b"probe")
        free = shutil.disk_usage(root).free
    except OSError as error:
        return HealthCheck(
            name="store",
            status="fail",
            detail=f"{root} cannot be written: {error.strerror}.",
            remediation=f"Set {VARIABLE_PREFIX}HOME to a folder of your own.",
        )
    detail = f"{root}, with {free / 2**30:.1f} GB free."
    if free < _LOW_DISK_BYTES:
        return HealthCheck(
            name="store", status="warn", detail=detail, remediation="Free some space with prune."
        )
    return HealthCheck(name="store", status="ok", detail=detail)


# Whether apps can be debugged. The loop works without it, so this only ever warns.


def check_debugger(call: Call) -> Iterator[HealthCheck]:
    try:
        adapter = require_llvm(call.scope, "lldb-dap", call.tool_env)
    except DebuggerError as error:
        yield HealthCheck(
            name="debugger", status="warn", detail=error.message, remediation=error.hint
        )
    else:
        yield HealthCheck(name="debugger", status="ok", detail=f"lldb-dap is {adapter}.")


# What host programs need.


def check_host(call: Call) -> Iterator[HealthCheck]:
    try:
        for descriptor in os.openpty():
            os.close(descriptor)
    except OSError as error:
        yield HealthCheck(
            name="terminal",
            status="fail",
            detail=f"No pseudo-terminal can be opened: {error.strerror}.",
            remediation="Close some terminals, or allow /dev/ptmx in this sandbox.",
        )
    else:
        shell = "" if call.settings.allow_shell else "; shell lines are turned off"
        yield HealthCheck(name="terminal", status="ok", detail=f"Programs can run on a pty{shell}.")


# Whether a simulator's screen can be read and driven. The loop works without, so none fails.


def check_ui_drivers(call: Call) -> Iterator[HealthCheck]:
    drivers = [
        kind(call.scope, "", call.tool_env)
        for kind in UI_DRIVERS.values()
        if find_program(kind.program)
    ]
    if not drivers and find_program("xcrun"):
        yield HealthCheck(
            name="axe",
            status="warn",
            detail=f"{NO_DRIVER}, so the screen cannot be read or driven.",
            remediation=NO_DRIVER_HINT,
        )
    for driver in drivers:
        yield _version_check(driver)
    if find_program(Idb.program) and (stale := stale_companions()):
        yield HealthCheck(
            name="idb companions",
            status="warn",
            detail=f"idb lists {counted(len(stale), 'dead companion')}; calls to one are refused.",
            remediation="Run: " + "; ".join(f"idb disconnect {one_line(u, 40)}" for u in stale[:5]),
        )


def _version_check(driver: HidDriver) -> HealthCheck:
    if problem := driver.input_problem() or next(iter(driver.caveats()), None):
        detail = problem.removesuffix(driver.upgrade).strip()
    elif driver.version is None:
        detail = f"{driver.name} is installed, but its version is unknown, so it may drop input."
    else:
        detail = f"{driver.name} {dotted(driver.version)} is installed."
        return HealthCheck(name=driver.program, status="ok", detail=detail)
    return HealthCheck(
        name=driver.program, status="warn", detail=detail, remediation=driver.upgrade
    )


# Whether WebDriverAgent answers. The loop works without, so this never fails.

_NAME = "webdriveragent"


def check_wda(call: Call) -> Iterator[HealthCheck]:
    jobs = (meta for _, meta in list_jobs(call.store, wda.PREFIX) if meta.state == "running")
    places = {RunnerFacts.of(meta).url: meta.title for meta in jobs if meta.kind == wda.KIND}
    if call.settings.wda_url:
        places.setdefault(call.settings.wda_url, "WebDriverAgent from wda_url")
    for url, title in places.items():
        yield _answering(call, url, title)
    with contextlib.suppress(DebuggerError):  # the usbmuxd check reports that
        if not places and usb.attached(call.scope):
            yield HealthCheck(
                name=_NAME,
                status="warn",
                detail="WebDriverAgent has not been started, so a phone takes no input.",
                remediation="To tap and type, set signing_team and call start_wda.",
            )


def _answering(call: Call, url: str, title: str) -> HealthCheck:
    try:
        version = wda.connect(call, url).status.version or "unknown"
    except DebuggerError as error:
        return HealthCheck(name=_NAME, status="warn", detail=error.message, remediation=error.hint)
    return HealthCheck(
        name=_NAME, status="ok", detail=f"{title} answers; its version is {version}."
    )
