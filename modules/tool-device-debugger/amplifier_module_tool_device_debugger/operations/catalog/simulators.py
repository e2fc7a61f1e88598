"""Simulators."""

from ...core.call import Call
from ...core.history import InFlows
from ...core.models import TargetRequest
from ...manage.models import Boot, CreateSim, NameSim, RemoveSim, SimulatorReply
from ...targets.abilities.system import Management
from ..registry import Risk, operation

_SLOW_S = 600


@operation(
    Risk.CHANGES_STATE,
    example={"target": "iPhone 17"},
    timeout_s=_SLOW_S,
    positional="target",
    idempotent=True,
    in_flows=InFlows.STEP,
)
def boot(call: Call, request: Boot) -> SimulatorReply:
    """Boot a simulator, and return once it is usable.

    With no target and nothing booted, it boots the one that this project used last.
    """
    from ...manage import simulators

    return simulators.boot(call, request)


@operation(
    Risk.CHANGES_STATE,
    example={},
    timeout_s=180,
    takes_turn=True,
    positional="target",
    idempotent=True,
)
def shutdown(call: Call, request: TargetRequest, simulator: Management) -> SimulatorReply:
    """Shut a simulator down, which ends its apps and their captures."""
    from ...manage import simulators

    return simulators.shutdown(call, simulator)


@operation(
    Risk.CHANGES_STATE,
    example={"name": "Checkout", "device_type": "iPhone 17"},
    timeout_s=180,
    positional="name",
    idempotent=True,
)
def create_sim(call: Call, request: CreateSim) -> SimulatorReply:
    """Create a simulator. It never replaces one: a name that is taken is refused."""
    from ...manage import simulators

    return simulators.create(call, request)


@operation(
    Risk.CHANGES_STATE,
    example={"target": "Checkout", "name": "Checkout 2"},
    timeout_s=_SLOW_S,
    takes_turn=True,
    positional="name",
    idempotent=True,
)
def clone_sim(call: Call, request: NameSim, simulator: Management) -> SimulatorReply:
    """Copy a simulator that is shut down, with its apps and data."""
    from ...manage import simulators

    return simulators.clone(request, simulator)


@operation(
    Risk.CHANGES_STATE,
    example={"target": "Checkout", "name": "Payments"},
    takes_turn=True,
    positional="name",
    idempotent=True,
)
def rename_sim(call: Call, request: NameSim, simulator: Management) -> SimulatorReply:
    """Rename a simulator."""
    from ...manage import simulators

    return simulators.rename(request, simulator)


@operation(
    Risk.DESTRUCTIVE,
    example={"target": "Checkout", "confirm": True},
    timeout_s=_SLOW_S,
    takes_turn=True,
    positional="target",
    idempotent=True,
)
def erase_sim(call: Call, request: RemoveSim, simulator: Management) -> SimulatorReply:
    """Erase a simulator's apps, data and settings. It is left shut down."""
    from ...manage import simulators

    return simulators.erase(call, simulator)


@operation(
    Risk.DESTRUCTIVE,
    example={"target": "Checkout", "confirm": True},
    timeout_s=_SLOW_S,
    takes_turn=True,
    positional="target",
    idempotent=True,
)
def delete_sim(call: Call, request: RemoveSim, simulator: Management) -> SimulatorReply:
    """Delete a simulator and all that is on it."""
    from ...manage import simulators

    return simulators.delete(call, simulator)
