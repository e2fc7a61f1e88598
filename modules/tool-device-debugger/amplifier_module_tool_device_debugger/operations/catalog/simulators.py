"""Simulators."""

from ...core.call import Call
from ...core.contract import TargetRequest
from ...core.history import InFlows
from ...simulators.contract import Boot, CreateSim, NameSim, RemoveSim, SimulatorReply
from ...targets.abilities.management import Management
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
    from ...simulators import lifecycle

    return lifecycle.boot(call, request)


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
    from ...simulators import lifecycle

    return lifecycle.shutdown(call, simulator)


@operation(
    Risk.CHANGES_STATE,
    example={"name": "Checkout", "device_type": "iPhone 17"},
    timeout_s=180,
    positional="name",
    idempotent=True,
)
def create_sim(call: Call, request: CreateSim) -> SimulatorReply:
    """Create a simulator. It never replaces one: a name that is taken is refused."""
    from ...simulators import creating

    return creating.create(call, request)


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
    from ...simulators import lifecycle

    return lifecycle.clone(request, simulator)


@operation(
    Risk.CHANGES_STATE,
    example={"target": "Checkout", "name": "Payments"},
    takes_turn=True,
    positional="name",
    idempotent=True,
)
def rename_sim(call: Call, request: NameSim, simulator: Management) -> SimulatorReply:
    """Rename a simulator."""
    from ...simulators import lifecycle

    return lifecycle.rename(request, simulator)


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
    from ...simulators import lifecycle

    return lifecycle.erase(call, simulator)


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
    from ...simulators import lifecycle

    return lifecycle.delete(call, simulator)
