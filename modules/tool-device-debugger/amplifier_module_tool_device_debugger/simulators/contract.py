"""Inputs and outputs of the operations on simulators themselves."""

from typing import Annotated

from pydantic import AfterValidator, Field

from ..core.contract import Confirmable, Reply, Request, TargetRequest
from ..core.roles import Verbatim
from ..targets.contract import TargetRow

# simctl reads the first three as a choice of simulators, and `host` is a target already.
_RESERVED = ("all", "booted", "unavailable", "host")


def _check_name(text: str) -> str:
    name = text.strip()
    if not name or len(name) > 200 or any(character < " " for character in name):
        raise ValueError("a simulator's name is one line of 1 to 200 characters")
    if name.startswith("-") or name.lower() in _RESERVED:
        raise ValueError(f"{name!r} would be read as an option or a choice of targets, not a name")
    return name


Name = Annotated[str, AfterValidator(_check_name)]


class Boot(TargetRequest):
    show: bool = Field(False, description="Open its window, in Simulator or Device Hub.")


class CreateSim(Request):
    name: Name = Field(description="A name that no simulator has.")
    device_type: str = Field(description="A model, such as iPhone 17, or its identifier.")
    runtime: str | None = Field(
        None, description="Such as iOS 26.5. Default: the newest that runs the model."
    )


class NameSim(TargetRequest):
    name: Name = Field(description="The new name, which no simulator has.")


class RemoveSim(Confirmable, TargetRequest):
    target: Verbatim = Field(min_length=1, description="The simulator's UDID or name.")


class SimulatorReply(Reply):
    simulator: TargetRow | None = None
    warnings: list[str] = []
