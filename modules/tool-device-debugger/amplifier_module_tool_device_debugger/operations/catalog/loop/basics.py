"""What the tool can do, and what this machine has."""

from ....core.call import Call
from ....core.models import Request
from ....manage.models import (
    DoctorReply,
)
from ....targets.models import ListTargets, TargetsReply
from ...help import Help, HelpReply, help_on, search_help
from ...registry import OverSsh, Risk, operation

_LOCAL = OverSsh(stays_here=lambda call, parameters: True)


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
        from ....remote.calls import examine_both_ends

        return examine_both_ends(call)
    from ....manage.doctor.run import examine

    return examine(call)


@operation(Risk.READ_ONLY, example={"query": "host"}, positional="query")
def list_targets(call: Call, request: ListTargets) -> TargetsReply:
    """List the usable targets, running ones first."""
    from ....targets.choice import overview

    return overview(call, request)
