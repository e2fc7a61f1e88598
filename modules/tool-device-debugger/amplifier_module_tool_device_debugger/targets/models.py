"""Inputs and outputs of `list_targets`."""

from pydantic import Field

from ..core.models import Limit, Output, Reply, Request
from .target import Tier


class ListTargets(Request):
    query: str | None = Field(None, description="Words to find in the name, tier, OS or state.")
    limit: Limit = Field(5, description="How many targets to return.")


class TargetRow(Output):
    id: str
    name: str
    tier: Tier
    os: str
    state: str
    problem: str | None = None


class TargetsReply(Reply):
    targets: list[TargetRow] = []
    total: int = 0
    warnings: list[str] = []
