"""Which process is an app's, asked of the worker. Supervisors use this too."""

from ...core.processes import ProcessId
from ...tools.phone_faults import PhoneFault
from ...tools.pymobiledevice.client import Worker

_SHORTEST_CUT_NAME = 15
_NO_INSTRUMENTS = ("developer_mode_off", "no_image", "no_tunnel", "no_service")


def on_phone(pid: int) -> ProcessId:
    """No process of this machine has this start time, so none is ever taken for it."""
    return ProcessId(pid, -1.0)


def pids_named(worker: Worker, executable: str) -> list[int]:
    return [
        int(pid)
        for pid, name in worker.ask("processes", "listing processes").items()
        if name == executable or (len(name) >= _SHORTEST_CUT_NAME and executable.startswith(name))
    ]


def pid_of(worker: Worker, bundle_id: str, executable: str) -> int | None:
    """A name is enough unless apps share it, as every Flutter app shares Runner."""
    pids = pids_named(worker, executable)
    if not pids:
        return None
    try:
        pid: int | None = worker.ask("pid_of", f"looking for {bundle_id}", bundle_id=bundle_id)
    except PhoneFault as fault:
        if fault.cause not in _NO_INSTRUMENTS or len(pids) > 1:
            raise
        apps = worker.ask("apps", "listing apps")
        if sum(app.get("CFBundleExecutable") == executable for app in apps) > 1:
            raise
        return pids[0]
    return pid
