"""Inputs and outputs of `doctor`."""

from typing import Literal

from pydantic import Field

from ..core.contract import Output, Reply
from ..targets.target import Tier


class HealthCheck(Output):
    name: str
    status: Literal["ok", "warn", "fail"]
    detail: str
    remediation: str | None = None
    tier: Tier | None = Field(None, description="The tier it concerns; none means every tier.")


class DoctorReply(Reply):
    ready: bool = Field(False, description="Whether some tier can run the loop.")
    tiers: dict[str, bool] = Field({}, description="Readiness, tier by tier.")
    checks: list[HealthCheck] = []
