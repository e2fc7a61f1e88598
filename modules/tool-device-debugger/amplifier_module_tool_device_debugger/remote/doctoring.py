"""doctor, when the work is done on another machine: this end, the connection, then that end."""

from ..core.call import Call
from ..core.errors import DebuggerError
from ..doctor.checks.basics import check_basics
from ..doctor.contract import DoctorReply, HealthCheck
from .calling import run_there


def examine_both_ends(call: Call) -> DoctorReply:
    host = call.settings.ssh_host
    here = list(check_basics(call))
    try:
        reply = run_there(call, {"operation": "doctor", "max_bytes": 2**20}, False, False)
        if not reply["ok"]:
            raise DebuggerError.from_json(reply["error"])
    except DebuggerError as error:
        call.scope.check_cancelled()
        failed = HealthCheck(
            name="ssh", status="fail", detail=error.message, remediation=error.hint
        )
        return DoctorReply(summary="Not ready; first to fix: ssh.", checks=[failed, *here])
    there = DoctorReply.model_validate({key: reply[key] for key in reply.keys() - {"ok"}})
    # The Mac is sent this end's settings, so it has none of its own to check.
    checks = [
        check.model_copy(update={"name": f"{host}: {check.name}"})
        for check in there.checks
        if check.name != "settings"
    ]
    connected = HealthCheck(name="ssh", status="ok", detail=f"{host} runs this same version.")
    there.checks = [*checks, connected, *here]
    there.summary = f"On {host}: {there.summary}"
    if broken := next((check for check in here if check.status == "fail"), None):
        there.ready, there.summary = False, f"Not ready; first to fix: {broken.name}."
    return there
