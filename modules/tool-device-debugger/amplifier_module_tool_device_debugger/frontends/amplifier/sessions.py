"""Which Amplifier session delegated to which. They share a process, but not a coordinator."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ...watch.pushing import Pusher

_mounted: dict[str, "AmplifierSession"] = {}


@dataclass(eq=False)
class AmplifierSession:
    id: str
    coordinator: Any
    owner: str
    parent: "AmplifierSession | None"
    # Made on first use, so that a session which never calls the tool imports nothing.
    pusher: "Pusher | None" = None
    # On a root: the stores that it and its delegates have used.
    stores: set[str] = field(default_factory=set)

    @property
    def root(self) -> "AmplifierSession":
        return self.parent.root if self.parent else self


def enter(coordinator: Any) -> AmplifierSession:
    session_id = str(coordinator.session_id)
    parent_id = getattr(coordinator, "parent_id", None)
    parent = _mounted.get(parent_id) if parent_id else None
    # A parent that is not here lives in another process, and only the store is shared.
    lineage = parent.owner if parent else parent_id and f"amplifier:{parent_id}"
    owner = f"{lineage}/{session_id}" if lineage else f"amplifier:{session_id}"
    session = AmplifierSession(session_id, coordinator, owner, parent)
    if parent and parent.pusher:
        session.pusher = parent.pusher.copy()
    # The validation pass mounts under a made-up id, and must not displace a real session.
    _mounted.setdefault(session_id, session)
    return session


def leave(session: AmplifierSession) -> None:
    if _mounted.get(session.id) is session:
        del _mounted[session.id]
