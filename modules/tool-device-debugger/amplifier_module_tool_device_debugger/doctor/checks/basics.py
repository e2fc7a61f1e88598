"""What every tier needs: readable settings and a store to write to."""

import os
import shutil
import tempfile
from collections.abc import Iterator

from ...core.call import OWNER_VARIABLE, Call
from ...core.errors import DebuggerError, did_you_mean
from ...core.settings.layers import VARIABLE_PREFIX, load_settings
from ...core.settings.model import Settings
from ..contract import HealthCheck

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
