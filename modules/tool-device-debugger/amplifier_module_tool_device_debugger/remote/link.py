"""A call's side of the link to the Mac: finding the link's job, and getting an answer."""

import contextlib
import json
import os
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ..core.call import Call
from ..core.documents import Json
from ..core.errors import DebuggerError
from ..core.files import read_record, write_record
from ..core.jobs.control import NoAnswer, post
from ..core.jobs.job import AREA, Job, list_jobs
from ..core.jobs.start import start_job
from ..core.project import absolute
from ..core.scope import Scope
from ..core.store import short_hash
from ..manage.push import Pusher
from ..tools.ssh import Ssh
from .layout import code_stamp
from .link_job import LinkFacts, LinkSpec, run_link

PREFIX = "m"
_VERSION = 1
_ASK_S = 60
_RECONNECT_S = 60
_CANCEL_S = 10
_ANSWER_S = 3.0


@dataclass
class Link:
    call: Call
    ssh: Ssh
    _job: Job | None = None
    _socket: str = ""

    @classmethod
    def of(cls, call: Call) -> Self:
        host, config = call.settings.ssh_host, call.settings.ssh_config
        assert host
        return cls(call, Ssh(host, config and str(absolute(config, call.caller.working_dir))))

    def sharing_argv(self) -> list[str]:
        return self.ssh.argv(LinkFacts.of(self._link_job().meta()).control_path, is_master=False)

    def exchange(self, message: Json) -> Json:
        """Send a message and return its result. After a drop it is resent, but runs only once."""
        call, was_sent = self.call, False
        deadline = call.scope
        while True:
            try:
                event = self._ask("send", message=message, env=agent_env())
            except DebuggerError as error:
                if not was_sent or error.code == "denied" or not deadline.remaining_s:
                    raise self._lost(error.message) if was_sent else error from None
                self._pause(deadline, was_sent, 1.0)
                continue
            if "connecting" in event:
                self._pause(deadline, was_sent, 0.0)
                continue
            event = self._outcome(message, event)
            if "error" in event:
                raise DebuggerError.from_json(event["error"])
            if "result" in event:
                return dict(event["result"])
            if not was_sent or call.scope.remaining_s:
                deadline = call.scope.renewed(min(_RECONNECT_S, max(5, call.scope.remaining_s)))
            was_sent = True
            self._pause(deadline, was_sent, 0.05)

    def tell(self, kind: str, **fields: object) -> None:
        """Send a message that has no answer, and may be lost."""
        self._link_job()
        message = {"id": "", "kind": kind, **fields}
        post(self._socket, {"request": "tell", "arguments": {"message": message}})

    def _outcome(self, message: Json, event: Json) -> Json:
        giving_up: Scope | None = None
        while "progress" in event:
            if event["progress"]:
                self.call.scope.progress(event["progress"])
            if not giving_up and self.call.scope.is_cancelled():
                giving_up = Scope().within(_CANCEL_S)
                self.tell("cancel", call=message["id"])
            if giving_up and not giving_up.remaining_s:
                self.call.scope.check_cancelled()
            event = self._ask("receive", message_id=message["id"])
        return event

    def _pause(self, deadline: Scope, was_sent: bool, seconds: float) -> None:
        deadline.check_cancelled()
        doing = self._link_job().meta().progress or f"Connecting to {self.ssh.host}"
        deadline.progress(doing)
        if was_sent and not deadline.remaining_s:
            raise self._lost("It did not come back in time.")
        if not deadline.remaining_s:
            raise DebuggerError(
                "timeout",
                f"Timed out while {doing[0].lower()}{doing[1:]}. Nothing was run.",
                "That goes on meanwhile, so call again.",
            )
        deadline.pause(seconds)

    def _lost(self, why: str) -> DebuggerError:
        return DebuggerError(
            "not_ready",
            f"The connection to {self.ssh.host} dropped, so the call's outcome is unknown. {why}",
            "Captures go on there. Once it is back, check status before repeating an action.",
        )

    def _ask(self, request: str, **arguments: object) -> Json:
        try:
            job = self._link_job()
            return job.ask_at(self._socket, Scope().within(_ASK_S), request, **arguments)
        except NoAnswer:
            self._job = None
            return {"dropped": True}

    def _link_job(self) -> Job:
        """Find or start the link: one for each session and code version, one for all terminals."""
        if self._job:
            return self._job
        call = self.call
        holder = call.caller.lease_holder
        session = call.caller.owner.partition("/")[0] if holder and call.caller.owner else None
        login = [self.ssh.host, self.ssh.config, call.settings.ssh_python]
        key = short_hash(json.dumps([login, session, holder and holder.pid, code_stamp()]))
        pointer = call.store.area("links") / key
        if not (found := self._running(pointer)):
            scope = call.scope.renewed(_ASK_S)
            with call.store.lock(f"link {key}", scope, f"connecting to {self.ssh.host}"):
                found = self._running(pointer) or self._started(scope, session)
                write_record(pointer, _VERSION, {"job": found[0].id})
        self._job, self._socket = found
        return self._job

    def _started(self, scope: Scope, session: str | None) -> tuple[Job, str]:
        settings = self.call.settings
        job = start_job(
            self.call.with_scope(scope),
            "ssh",
            f"the link to {self.ssh.host}",
            run_link,
            LinkSpec(self.ssh, settings.ssh_python, session, min(60, settings.idle_lease_s / 3)),
            prefix=PREFIX,
            facts=LinkFacts(session),
        )
        return job, job.meta().socket

    def _running(self, pointer: Path) -> tuple[Job, str] | None:
        """Return the job that `pointer` names and its socket, if it is running."""
        if record := read_record(pointer, _VERSION):
            job = Job(self.call.store, self.call.store.entry(AREA, record["job"]))
            with contextlib.suppress(DebuggerError):  # it has been pruned
                meta = job.meta()
                return (job, meta.socket) if meta.state == "running" else None
        return None


def agent_env() -> dict[str, str]:
    """Return the caller's ssh-agent, since a link outlives the one that it was started with."""
    return {name: os.environ[name] for name in ("SSH_AUTH_SOCK",) if name in os.environ}


def new_message(kind: str, **fields: object) -> Json:
    return {"id": secrets.token_hex(12), "kind": kind, **fields}


def take(pusher: Pusher, call: Call) -> str | None:
    """Return new lines from the first machine that has any. The others keep theirs for later."""
    return pusher.take(call) or next(filter(None, _ask_each(pusher, call, "take")), None)


def waking(pusher: Pusher, call: Call) -> list[str] | None:
    answers = [pusher.waking(call), *_ask_each(pusher, call, "waking")]
    watching = [answer for answer in answers if answer is not None]
    return [capture for answer in watching for capture in answer] if watching else None


def _ask_each(pusher: Pusher, call: Call, look: str) -> Iterator[Any]:
    """Ask each of the session's Macs for pushed lines, briefly, since a model is waiting.

    The cursors stay on this side. A Mac that does not answer counts as having nothing new.
    """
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
