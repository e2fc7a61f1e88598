"""Checks of the settings, the store, host programs, the debugger and the UI drivers.

An app can be launched and verified with no debugger, UI driver or WebDriverAgent, so those
checks only warn.
"""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator

from ...build.freshness import files_under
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
from ...tools.companion.connection import companion_jobs, recent_failure
from ...tools.companion.driver import ResidentIdb
from ...tools.companion.supervisor import COMPANION, LIBRARY, CompanionFacts
from ...tools.llvm import beside_swift, has_python, reads_swift, require_llvm
from ...tools.ui_drivers import NO_DRIVER, NO_DRIVER_HINT, UI_DRIVERS
from ...tools.ui_drivers.axe import Axe
from ...tools.ui_drivers.idb import Idb, stale_companions
from ...tools.ui_drivers.program import HidDriver
from ...tools.versions import Versions, dotted
from ..models import HealthCheck

_LOW_DISK_BYTES = 2**30
_AXE_XCODE = 26  # the oldest that AXe 1.8 claims to support
_MEASURING_S = 3.0
_WDA = "webdriveragent"


def ok(name: str, detail: str) -> HealthCheck:
    return HealthCheck(name=name, status="ok", detail=detail)


def warning(name: str, detail: str, remediation: str) -> HealthCheck:
    return HealthCheck(name=name, status="warn", detail=detail, remediation=remediation)


def failure(name: str, detail: str, remediation: str) -> HealthCheck:
    return HealthCheck(name=name, status="fail", detail=detail, remediation=remediation)


def check_basics(call: Call) -> Iterator[HealthCheck]:
    yield _settings(call)
    yield _store(call)


def check_debugger(call: Call) -> Iterator[HealthCheck]:
    try:
        adapter = require_llvm(call.scope, "lldb-dap", call.tool_env)
    except DebuggerError as error:
        yield warning("debugger", error.message, error.hint)
    else:
        yield _adapter_check(call, adapter)
    if "disabled" in Versions(call.scope, call.tool_env).ask(["DevToolsSecurity", "-status"]):
        yield warning(
            "developer_tools",
            "The debugger's first attach in a login session waits on a password dialog.",
            "A person must answer it, or run once: sudo DevToolsSecurity -enable",
        )


def check_host(call: Call) -> Iterator[HealthCheck]:
    try:
        for descriptor in os.openpty():
            os.close(descriptor)
    except OSError as error:
        yield failure(
            "terminal",
            f"No pseudo-terminal can be opened: {error.strerror}.",
            "Close some terminals, or allow /dev/ptmx in this sandbox.",
        )
    else:
        shell = "" if call.settings.allow_shell else "; shell lines are turned off"
        yield ok("terminal", f"Programs can run on a pty{shell}.")


def check_ui_drivers(call: Call) -> Iterator[HealthCheck]:
    drivers = [
        kind(call.scope, "", call.tool_env)
        for kind in UI_DRIVERS.values()
        if find_program(kind.program)
    ]
    if not drivers and find_program("xcrun") and not find_program(COMPANION):
        yield warning(
            "axe", f"{NO_DRIVER}, so the screen cannot be read or driven.", NO_DRIVER_HINT
        )
    for driver in drivers:
        yield _version_check(driver)
    if find_program(COMPANION) and call.settings.ui_driver in ("auto", "resident"):
        yield _resident_check(call)
    if find_program(Idb.program) and (stale := stale_companions()):
        yield warning(
            "idb companions",
            f"idb lists {counted(len(stale), 'dead companion')}; calls to one are refused.",
            "Run: " + "; ".join(f"idb disconnect {one_line(u, 40)}" for u in stale[:5]),
        )


def check_wda(call: Call) -> Iterator[HealthCheck]:
    jobs = (meta for _, meta in list_jobs(call.store, wda.PREFIX) if meta.state == "running")
    places = {RunnerFacts.of(meta).url: meta.title for meta in jobs if meta.kind == wda.KIND}
    if call.settings.wda_url:
        places.setdefault(call.settings.wda_url, "WebDriverAgent from wda_url")
    for url, title in places.items():
        yield _wda_check(call, url, title)
    with contextlib.suppress(DebuggerError):  # the usbmuxd check reports that
        if not places and usb.attached(call.scope):
            yield warning(
                _WDA,
                "WebDriverAgent has not been started, so a phone takes no input.",
                "To tap and type, set signing_team and call start_wda.",
            )


def _adapter_check(call: Call, adapter: str) -> HealthCheck:
    detail, swifts = f"lldb-dap is {adapter}.", beside_swift("lldb-dap")
    remedy = "Install Xcode 16 or later, or a toolchain from swift.org with its swift on PATH."
    if swifts and not has_python(swifts):
        remedy = f"{swifts} lacks lldb's Python module. {remedy}"
        if adapter == swifts:
            return warning("debugger", f"{detail} It cannot run Python, which is needed.", remedy)
    with contextlib.suppress(DebuggerError):
        if reads_swift(call.scope, adapter, call.tool_env) is False:
            detail += " It cannot read Swift."
            marks = ("*.swift", "*.xcodeproj", "*.xcworkspace")
            if any(any(call.project.root.glob(mark)) for mark in marks):
                return warning("debugger", detail, remedy)
    return ok("debugger", detail)


def _settings(call: Call) -> HealthCheck:
    file = call.project.settings_file
    try:
        load_settings(call.caller.config, file, os.environ)
    except DebuggerError as error:
        return failure("settings", error.message, error.hint)
    for variable in os.environ:
        name = variable.removeprefix(VARIABLE_PREFIX).lower()
        is_ours = variable.startswith(VARIABLE_PREFIX) and variable != OWNER_VARIABLE
        if is_ours and name not in Settings.model_fields:
            return warning(
                "settings",
                f"{variable} is not a setting, and is ignored.",
                did_you_mean(name, Settings.model_fields) + "Rename or unset it.",
            )
    detail = str(file) if file else f"Defaults; {call.project.root} has no settings file."
    return ok("settings", detail)


def _store(call: Call) -> HealthCheck:
    root = call.store.root
    try:
        with tempfile.TemporaryFile(dir=call.store.area("jobs")) as probe:
            probe.write(b"probe")
        free = shutil.disk_usage(root).free
    except OSError as error:
        return failure(
            "store",
            f"{root} cannot be written: {error.strerror}.",
            f"Set {VARIABLE_PREFIX}HOME to a folder of your own.",
        )
    detail = f"{root} holds {_size_of(call)}, with {free / 2**30:.1f} GB free."
    if free < _LOW_DISK_BYTES:
        return warning("store", detail, "Free some space with prune.")
    return ok("store", detail)


def _size_of(call: Call) -> str:
    """Measure the store. DerivedData can hold so many files that counting has a time limit."""
    total, limit = 0, call.scope.within(_MEASURING_S)
    for file in files_under(call.store.root):
        with contextlib.suppress(OSError):
            total += os.lstat(file).st_size
        if not limit.remaining_s:
            return f"at least {total / 2**20:,.1f} MB"
    return f"{total / 2**20:,.1f} MB"


def _resident_check(call: Call) -> HealthCheck:
    """Say whether the resident driver can be used, without starting or installing anything."""
    name, idb = ResidentIdb.name, Idb(call.scope, "", call.tool_env)
    if not LIBRARY.runner(call):
        missing = LIBRARY.missing()
        return warning(name, missing.message, missing.hint)
    if problem := idb.input_problem():
        return warning(name, problem, idb.upgrade)
    latest = {CompanionFacts.of(meta).target: meta for _, meta in reversed(companion_jobs(call))}
    for error in filter(None, map(recent_failure, latest.values())):
        return warning(name, f"It is set aside for ten minutes. {error.message}", error.hint)
    if running := sum(meta.state == "running" for meta in latest.values()):
        return ok(name, f"It is connected to {counted(running, 'simulator')}.")
    if idb.is_old:
        return warning(name, "The companion is too old for auto to prefer it.", idb.upgrade)
    return ok(name, f"It connects at the first read of a screen, through {LIBRARY.pin}.")


def _version_check(driver: HidDriver) -> HealthCheck:
    if problem := driver.input_problem() or next(iter(driver.caveats()), None):
        detail = problem.removesuffix(driver.upgrade).strip()
    elif driver.version is None:
        detail = f"{driver.name} is installed, but its version is unknown, so it may drop input."
    elif (xcode := _xcode_too_old_for(driver)) is not None:
        return warning(
            driver.program,
            f"AXe {dotted(driver.version)} supports Xcode {_AXE_XCODE} and later, and this is "
            f"Xcode {xcode}, so it may not work.",
            f"Select a newer Xcode, or set ui_driver to idb after: {Idb.install}",
        )
    else:
        return ok(driver.program, f"{driver.name} {dotted(driver.version)} is installed.")
    return warning(driver.program, detail, driver.upgrade)


def _xcode_too_old_for(driver: HidDriver) -> int | None:
    if not isinstance(driver, Axe) or (driver.version or ()) < (1, 8):
        return None
    xcode = driver.versions.xcode_major()
    return xcode if xcode and xcode < _AXE_XCODE else None


def _wda_check(call: Call, url: str, title: str) -> HealthCheck:
    try:
        version = wda.connect(call, url).status.version or "unknown"
    except DebuggerError as error:
        return warning(_WDA, error.message, error.hint)
    return ok(_WDA, f"{title} answers; its version is {version}.")
