"""The one path of every call: validate, choose a target, approve, run, and shape the reply."""

import contextlib
import json
import os
import time
import traceback
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from ..core.call import Call, Caller
from ..core.documents import Json
from ..core.errors import DebuggerError, as_debugger_error, did_you_mean
from ..core.history import CallHistory, InFlows, InJournal
from ..core.jobs.meta import renew_idle_leases
from ..core.locks import Ticket
from ..core.models import (
    DEFAULT_REPLY_BYTES,
    Confirmable,
    Reply,
    Request,
    TargetRequest,
    first_problem,
)
from ..core.project import find_project
from ..core.scope import Scope
from ..core.settings.layers import (
    TRUST_HINT,
    VARIABLE_PREFIX,
    load_settings,
    without_project_programs,
)
from ..core.settings.model import Settings
from ..core.store import Store, save_details
from ..core.text import one_line, snake_case
from ..targets.target import Target
from . import filler, replies
from .registry import Operation, Risk, operations

MAX_CALL_BYTES = 2**20
MAX_DEPTH = 64
_HOST_KEYS = ("_tool_call_id",)  # added by hosts, not by the model
_RENEW_S = 0.25
_TOPICS = {"expect": "expect", "selector": "selectors", "network": "network"}  # by parameter


def dispatch(raw: Any, caller: Caller) -> Json:
    """Run one call and return its reply. It never raises."""
    return Admission(raw, caller).run()


class Admission:
    """A call that has been validated and has its place in line. `run` must follow.

    A front end whose calls overlap admits them in order, then runs each on its own thread.
    `listed` has the parameters that the caller's schema shows, which tells filler from values.
    """

    def __init__(self, raw: Any, caller: Caller, listed: Collection[str] = ()) -> None:
        self.is_bad_usage = True
        self._raw = raw
        self.call: Call | None = None
        self._ticket: Ticket | None = None
        self._refusal: Exception | None = None
        self._set_aside: list[str] = []
        self._warnings: list[str] = []
        try:
            if not caller.parent:  # a step has no schema to fill in, and stays strict
                self._raw, self._warnings = filler.without_filler(raw, listed)
            self._operation, self._request = parse_call(self._raw)
            self.is_bad_usage = False
            timeout_s = self._request.timeout_s or self._operation.timeout_s
            self.call = open_call(caller, self._request, timeout_s, self._operation.needs_settings)
            if _is_unasked(self._operation, caller):
                settings, self._set_aside = without_project_programs(
                    self.call.settings, caller.config, os.environ
                )
                self.call = replace(self.call, settings=settings)
            # A human may take minutes to approve, and nobody should queue behind that.
            if self._operation.takes_turn and not self._operation.destroys(self._request):
                self._ticket = Ticket(self.call.store)
        except Exception as error:
            self._refusal = error

    def run(self, amend: Callable[[Json], None] = lambda reply: None) -> Json:
        """Return the reply. `amend` may add to it before it is cut to size."""
        call = self.call
        try:
            if self._refusal:
                raise self._refusal
            assert call
            history = call.history
            history.started = time.time()
            if call.settings.ssh_host:  # the Mac keeps the history
                reply = self._perform_remotely(call)
            else:
                history.operation, history.parameters = self._operation.name, self._request.given()
                history.in_flows = self._operation.in_flows
                reply = replies.success_or_failure(self._perform(call))
        except Exception as error:
            reply = replies.failure(_explained(error, call))
        finally:
            if self._ticket:
                self._ticket.discard()
        if call is None:
            return replies.fitted(reply, _reply_limit(self._raw), None)
        if self._set_aside:
            _explain_set_aside(reply, self._set_aside)
        if self._warnings:
            reply.setdefault("warnings", []).extend(self._warnings)
        call.history.reply, call.history.ended = reply, time.time()
        _record(call, InJournal.NOTHING if call.settings.ssh_host else self._operation.in_journal)
        renew_idle_leases(call.store)
        amend(reply)
        if "max_bytes" not in self._raw:
            reply = replies.without_repeats(reply)
        return replies.fitted(reply, call.max_bytes, call.store)

    def _perform_remotely(self, call: Call) -> Json:
        from ..remote.calls import send

        operation, given = self._operation, self._request.given()
        if operation.over_ssh.stays_here(call, given):
            return replies.success_or_failure(self._perform(call))
        call.scope.check_cancelled()
        call = _approved(call, operation, self._request, None)
        with contextlib.ExitStack() as stack:
            if self._ticket:  # the Mac would take overlapping actions in any order
                place = f"{call.settings.ssh_host} {given.get('target', '')}".strip()
                stack.enter_context(self._ticket.turn(place, call.scope))
            raw = {"operation": operation.name, **given}
            is_approved = operation.destroys(self._request)
            flow_steps = operations() if operation.over_ssh.runs_flow else None
            reply = send(call, raw, operation.reads_project, is_approved, flow_steps)
        if operation.over_ssh.also_runs_here and reply["ok"]:
            here = operation.handler(call, self._request)
            reply["summary"] += f" On this machine: {here.summary}"
        return reply

    def _perform(self, call: Call) -> Reply:
        operation, request = self._operation, self._request
        call.scope.check_cancelled()
        if operation.needs is None:
            return operation.handler(_approved(call, operation, request, None), request)
        from ..capture.lookup import target_for
        from ..capture.overlap import acting_on
        from ..targets.tiers import ability_of

        assert isinstance(request, TargetRequest)
        target = target_for(call, operation.needs, request.target)
        ability = ability_of(call, target, operation.needs)
        ability.call = call = _approved(call, operation, request, target)
        with contextlib.ExitStack() as stack:
            if operation.takes_turn:
                ticket = self._ticket or Ticket(call.store)
                stack.enter_context(ticket.turn(target.id, call.scope))
                if operation.risk is not Risk.READ_ONLY:
                    stack.enter_context(acting_on(call, target.id))
            return operation.handler(call, request, ability)


def parse_call(raw: Any) -> tuple[Operation, Request]:
    if not isinstance(raw, Mapping):
        raise DebuggerError(
            "invalid_input", "A call is one JSON object.", 'Send, say, {"operation": "help"}.'
        )
    stated = {str(key): value for key, value in raw.items() if value is not None}
    _check_size(stated)
    operation = _find_operation(stated.pop("operation", None))
    for key in _HOST_KEYS:
        stated.pop(key, None)
    for name in stated:
        if name not in operation.input.model_fields:
            raise _unknown_parameter(operation, name)
    try:
        return operation, operation.input.model_validate(stated)
    except ValidationError as error:
        is_long = all(problem["type"].endswith("too_long") for problem in error.errors())
        name, problem = first_problem(error)
        example = json.dumps({"operation": operation.name, **operation.example})
        more = f"help topic={_TOPICS[name]} lists the forms. " if name in _TOPICS else ""
        raise DebuggerError(
            "too_large" if is_long else "invalid_input",
            problem,
            f"{more}A call that works: {example}",
        ) from None


def open_call(
    caller: Caller, request: Request, timeout_s: float, needs_settings: bool = True
) -> Call:
    project = caller.project
    if not project or request.project not in (None, str(project.container or project.start)):
        project = find_project(caller.working_dir, request.project)
    try:
        settings = load_settings(caller.config, project.settings_file, os.environ)
    except DebuggerError:
        if needs_settings:
            raise
        home = os.environ.get(f"{VARIABLE_PREFIX}HOME") or caller.config.get("home")
        settings = Settings(home=home if isinstance(home, str) else None)
        with contextlib.suppress(DebuggerError):  # when only the project's file is broken
            settings = load_settings(caller.config, None, os.environ)
    store = Store.at(settings.home)
    scope = Scope(time.monotonic() + timeout_s, _renewing(caller, store), caller.progress)
    history = caller.parent.begin_nested() if caller.parent else CallHistory()
    return Call(
        caller,
        project,
        settings,
        store,
        scope,
        timeout_s,
        request.max_bytes,
        dispatch,
        lambda raw: parse_call(raw)[1],
        lambda name: operations()[name].as_step,
        history=history,
    )


def _is_unasked(operation: Operation, caller: Caller) -> bool:
    """Say whether a call is, or is part of, one that clients approve without asking the user."""
    outermost = operations()[caller.parent.outermost.operation] if caller.parent else operation
    return outermost.risk is Risk.READ_ONLY


def _explain_set_aside(reply: Json, names: list[str]) -> None:
    """Say that settings were not used, in the replies which that may have changed."""
    note = f"A read-only call does not use the project's {' or '.join(names)}. {TRUST_HINT}"
    if reply.get("error", {}).get("code") in ("missing_tool", "not_ready", "tool_failed"):
        reply["error"]["hint"] += f" {note}"
    elif reply.keys() & {"tiers", "targets", "needs_build"}:
        reply["summary"] += f" {note}"


def _reply_limit(raw: Any) -> int:
    """Return a call's max_bytes, even if the rest of the call is invalid."""
    try:
        return Request.model_validate({"max_bytes": raw["max_bytes"]}).max_bytes
    except (LookupError, TypeError, ValueError):
        return DEFAULT_REPLY_BYTES


def _find_operation(name: Any) -> Operation:
    known = operations()
    if isinstance(name, str) and name in known:
        return known[name]
    if not isinstance(name, str) or not name:
        raise DebuggerError(
            "invalid_input", "The call names no operation.", "Pass operation; help lists them."
        )
    raise DebuggerError(
        "invalid_input",
        f"There is no operation {one_line(name, 60)}.",
        did_you_mean(snake_case(name), known) + "help lists them all.",
    )


def _unknown_parameter(operation: Operation, name: str) -> DebuggerError:
    from ..ui.models import Selector

    own = [field for field in operation.input.model_fields if field not in Request.model_fields]
    takes = f"{operation.name} takes {', '.join([*own, *Request.model_fields])}."
    if "selector" in own and name in Selector.model_fields:
        hint = f'Pass "selector": {{"{name}": ...}}.'
        return DebuggerError("invalid_input", f"{name} belongs inside selector.", hint)
    if others := [op.name for op in operations().values() if name in op.input.model_fields]:
        users = ", ".join(others[:4]) + (f" and {len(others) - 4} more" if others[4:] else "")
        message = f"{name} does not apply to {operation.name}; it is for {users}."
        return DebuggerError("invalid_input", message, takes)
    return DebuggerError(
        "invalid_input",
        f"{operation.name} has no parameter {one_line(name, 60)}.",
        did_you_mean(snake_case(name), operation.input.model_fields) + takes,
    )


def _check_size(stated: dict[str, Any]) -> None:
    size = 0
    pending = [(name, value, 0) for name, value in stated.items()]
    while pending:
        name, value, depth = pending.pop()
        size += len(value) if isinstance(value, str) else 8
        if size > MAX_CALL_BYTES or depth > MAX_DEPTH:
            raise DebuggerError(
                "too_large",
                f"{one_line(name, 60)} is too large: a call is limited to "
                f"{MAX_CALL_BYTES // 2**20} MB and {MAX_DEPTH} levels.",
                "Put long input in a file and pass its path.",
            )
        if isinstance(value, Mapping):
            value = [*value, *value.values()]
        if isinstance(value, list | tuple):
            pending += [(name, item, depth + 1) for item in value]


def _record(call: Call, declared: InJournal) -> None:
    """Keep what was done, for flows and reports. The call's own outcome stands if that fails."""
    history = call.history
    if not (history.parent or history.in_flows >= InFlows.SAVED or declared):
        return
    from ..flows.journal import record

    try:
        record(call, declared)
    except Exception as error:
        cause = as_debugger_error(error).message
        history.reply.setdefault("warnings", []).append(f"This call was not recorded. {cause}")


def _renewing(caller: Caller, store: Store) -> Callable[[], bool]:
    """Return a cancellation check that also renews leases, since every wait polls it."""
    due = 0.0

    def is_cancelled() -> bool:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _RENEW_S
            renew_idle_leases(store)
        return caller.is_cancelled()

    return is_cancelled


def _approved(call: Call, operation: Operation, request: Request, target: Target | None) -> Call:
    if not operation.destroys(request):
        return call
    name = operation.name + (f" with {operation.destroys_with}" if operation.destroys_with else "")
    if call.settings.approval == "deny":
        raise DebuggerError(
            "denied",
            f"{name} is destructive, and the approval setting is deny.",
            "Ask the user to do it, or to change that setting.",
        )
    if isinstance(request, Confirmable) and not request.confirm:
        raise DebuggerError(
            "denied",
            f"{name} cannot be undone, so it needs confirm=true. Nothing was done.",
            "Repeat the call with confirm=true if that is what the user wants.",
        )
    if call.settings.approval == "allow" or call.caller.ask_human is None:
        return call
    stated = {key: value for key, value in request.given().items() if key != "confirm"}
    what = operation.name + (f" on {target.label}" if target else "")
    what += f" {json.dumps(stated, ensure_ascii=False)}" if stated else ""
    if not call.caller.ask_human(one_line(f"Allow {what}? {operation.summary}", 400)):
        call.scope.check_cancelled()
        raise DebuggerError(
            "denied",
            f"The user did not approve {name}, or could not be asked. Nothing was done.",
            "Do not retry unasked. For unattended use, the user can set approval to allow.",
        )
    return call.with_timeout(call.timeout_s)


def _explained(error: Exception, call: Call | None) -> DebuggerError:
    failure = as_debugger_error(error)
    if failure.code == "internal" and call:
        with contextlib.suppress(OSError):
            trace = "".join(traceback.format_exception(error))
            failure.with_evidence(details=save_details(call.store, trace))
    return failure
