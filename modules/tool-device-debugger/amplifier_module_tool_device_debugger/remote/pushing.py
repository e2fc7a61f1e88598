"""Pushed logs from the Macs that a session has used. What it has been told stays on this side."""

import contextlib
from collections.abc import Iterator
from typing import Any

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.jobs.job import list_jobs
from ..watch.pushing import Pusher
from .link import PREFIX, agent_env, new_message
from .link_job import LinkFacts

_ANSWER_S = 3.0


def take(pusher: Pusher, call: Call) -> str | None:
    """One machine's note; any other keeps its news for the next request."""
    return pusher.take(call) or next(filter(None, _ask_each(pusher, call, "take")), None)


def waking(pusher: Pusher, call: Call) -> list[str] | None:
    answers = [pusher.waking(call), *_ask_each(pusher, call, "waking")]
    watching = [answer for answer in answers if answer is not None]
    return [capture for answer in watching for capture in answer] if watching else None


def _ask_each(pusher: Pusher, call: Call, look: str) -> Iterator[Any]:
    """A Mac that cannot be asked now has no news yet. A model waits on this, so it is brief."""
    for job, meta in list_jobs(call.store, PREFIX):
        if meta.state != "running" or not call.is_same_session(LinkFacts.of(meta).session or ""):
            continue
        state = {"cursors": pusher.cursors, "told_ended": sorted(pusher.told_ended)}
        message = new_message("push", look=look, owner=call.owner, **state)
        event: dict[str, Any] = {}
        with contextlib.suppress(DebuggerError):
            scope = call.scope.within(_ANSWER_S)
            event = job.ask(scope, "send", message=message, env=agent_env(), is_urgent=False)
            while "progress" in event and scope.remaining_s:
                event = job.ask(scope, "receive", message_id=message["id"])
        if result := event.get("result"):
            pusher.cursors |= result["cursors"]
            pusher.told_ended |= set(result["told_ended"])
        yield result["answer"] if result else []
