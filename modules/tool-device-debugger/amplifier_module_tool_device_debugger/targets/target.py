"""A place where an app runs."""

from dataclasses import dataclass, field
from typing import Any, Literal

Tier = Literal["host", "simulator", "device"]


@dataclass(frozen=True)
class Target:
    id: str
    name: str
    tier: Tier
    os: str
    state: str
    is_running: bool = True
    aliases: list[str] = field(default_factory=list)  # other ids that it answers to
    problem: str | None = None  # why it cannot be used now
    facts: dict[str, Any] = field(default_factory=dict)  # JSON, for the tier's own use

    @property
    def label(self) -> str:
        return self.id if self.tier == "host" else f"{self.name} ({self.id})"
