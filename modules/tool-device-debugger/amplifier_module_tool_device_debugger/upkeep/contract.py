"""The input and output of `prune`."""

from pydantic import Field

from ..core.contract import Confirmable, Reply, Request


class Prune(Confirmable, Request):
    older_than_days: float = Field(
        7, ge=0, description="Delete what ended at least this many days ago."
    )


class PruneReply(Reply):
    removed: int = 0
    freed_bytes: int = 0
