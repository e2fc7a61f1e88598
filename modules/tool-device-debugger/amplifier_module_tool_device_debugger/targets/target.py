"""A place where an app runs, the ways in which its tiers differ, and what identifies an app."""

from dataclasses import dataclass, field
from typing import Any, Literal

Tier = Literal["host", "simulator", "device"]
HOST_ID = "host"  # the id of the host tier's one target


@dataclass(frozen=True)
class Traits:
    """What is true of every target of a tier. Code asks these, and never compares tier names."""

    is_this_machine: bool = False  # the computer itself, which every project on it shares
    is_simulated: bool = False  # it boots on demand, and takes builds for a simulator platform
    runs_programs: bool = False  # it runs an executable by path, as a child on our terminal
    installs_apps: bool = False  # its apps are installed, and then named by bundle id
    has_local_pids: bool = False  # its apps are processes of this machine
    needs_signing: bool = False  # it only runs builds that a team has signed
    labels_log_lines: bool = False  # lines from its system log start with [level] or [subsystem]
    can_hide_exit: bool = False  # its console can stall, so that an app's exit goes unseen


TRAITS: dict[Tier, Traits] = {
    "host": Traits(is_this_machine=True, runs_programs=True, has_local_pids=True),
    "simulator": Traits(
        is_simulated=True, installs_apps=True, has_local_pids=True, labels_log_lines=True
    ),
    "device": Traits(
        installs_apps=True, needs_signing=True, labels_log_lines=True, can_hide_exit=True
    ),
}
APP_TIERS = [tier for tier, traits in TRAITS.items() if traits.installs_apps]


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
    def traits(self) -> Traits:
        return TRAITS[self.tier]

    @property
    def label(self) -> str:
        return self.id if self.traits.is_this_machine else f"{self.name} ({self.id})"


@dataclass(frozen=True)
class App:
    """What identifies an app. It is stored with its capture, so it holds no secrets."""

    name: str
    key: str  # a new launch retires the capture with the same key on the same target
    path: str | None = None
    bundle_id: str | None = None
    build: dict[str, Any] = field(default_factory=dict)  # which build this is, for replies
    is_log_only: bool = False  # a part of a target's log, with no one process behind it
