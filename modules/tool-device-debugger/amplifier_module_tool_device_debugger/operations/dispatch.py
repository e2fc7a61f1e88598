"""The one path of every call: validate, choose a target, approve, run, and cap the reply."""

import contextlib
import json
import os
import time
import traceback
from collections.abc import Callable
from typing import Any

from ..core.call import AsStep, Call, Caller
from ..core.contract import Confirmable, Reply, Request, TargetRequest
from ..core.details import save_details
from ..core.errors import DebuggerError, as_debugger_error
from ..core.history import CallHistory, InFlows
from ..core.jobs.leases import renew_idle_leases
from ..core.project import find_project
from ..core.scope import Scope
from ..core.settings.layers import VARIABLE_PREFIX, load_settings
from ..core.settings.model import Settings
from ..core.store import Store
from ..core.text import one_line
from ..core.turns import Ticket
from ..flows.contract import RECORDED
from ..targets.target import Target
from . import replies
from .parsing import parse_call, reply_limit
from .registry import Operation, Risk, operations

_RENEW_S = 0.25


def dispatch(raw: Any, caller: Caller) -> replies.Json:
    """Run one call and return its reply. It never raises."""
    return Admission(raw, caller).run()


class Admission:
    """A call that has been validated and has its place in line. `run` must follow.

    A front end whose calls overlap admits them in order, then runs each on its own thread.
    """

    def __init__(self, raw: Any, caller: Caller) -> None:
        self.is_bad_usage = True
        self._raw = raw
        self.call: Call | None = None
        self._ticket: Ticket | None = None
        self._refusal: Exception | None = None
        try:
            self._operation, self._request = parse_call(raw)
            self.is_bad_usage = False
            timeout_s = self._request.timeout_s or self._operation.timeout_s
            self.call = open_call(caller, self._request, timeout_s, self._operation.needs_settings)
            # A human may take minutes to approve, and nobody should queue behind that.
            if self._operation.takes_turn and not self._operation.destroys(self._request):
                self._ticket = Ticket(self.call.store)
        except Exception as error:
            self._refusal = error

    def run(self) -> replies.Json:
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
            return replies.fitted(reply, reply_limit(self._raw), None)
        call.history.reply, call.history.ended = reply, time.time()
        _record(call)
        renew_idle_leases(call.store)
        return replies.fitted(reply, call.max_bytes, call.store)

    def _perform_remotely(self, call: Call) -> replies.Json:
        from ..remote import routing

        operation, given = self._operation, self._request.given()
        if routing.stays_here(call, operation.name, given):
            return replies.success_or_failure(self._perform(call))
        if operation.name == "doctor":
            from ..remote.doctoring import examine_both_ends

            return replies.success_or_failure(examine_both_ends(call))
        call.scope.check_cancelled()
        call = _approved(call, operation, self._request, None)
        with contextlib.ExitStack() as stack:
            if self._ticket:  # the Mac would take overlapping actions in any order
                place = f"{call.settings.ssh_host} {given.get('target', '')}".strip()
                stack.enter_context(self._ticket.turn(place, call.scope))
            fields = operation.input.model_fields
            is_approved = operation.destroys(self._request)
            return routing.send(
                call, operation.name, operation.group, fields, given, is_approved, operations()
            )

    def _perform(self, call: Call) -> Reply:
        operation, request = self._operation, self._request
        call.scope.check_cancelled()
        if operation.needs is None:
            return operation.handler(_approved(call, operation, request, None), request)
        from ..capture.finding import target_for
        from ..targets.tiers import ability_of
        from ..verify.overlap import acting_on

        assert isinstance(request, TargetRequest)
        target = target_for(call, operation.needs, request.target)
        ability = ability_of(call, target, operation.needs)
        ability.call = call = _approved(call, operation, request, target)
        with contextlib.ExitStack() as stack:
            if operation.takes_turn:
                stack.enter_context(
                    (self._ticket or Ticket(call.store)).turn(target.id, call.scope)
                )
                if operation.risk is not Risk.READ_ONLY:
                    stack.enter_context(acting_on(call, target.id))
            return operation.handler(call, request, ability)


def _record(call: Call) -> None:
    """Keep what was done, for flows and reports. The call's own outcome stands if that fails."""
    history = call.history
    if not (history.parent or history.in_flows >= InFlows.SAVED or history.operation in RECORDED):
        return
    from ..flows.recording import record

    try:
        record(call)
    except Exception as error:
        cause = as_debugger_error(error).message
        history.reply.setdefault("warnings", []).append(f"This call was not recorded. {cause}")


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
        _parse,
        _as_step,
        history=history,
    )


def _parse(raw: Any) -> Request:
    return parse_call(raw)[1]


def _as_step(name: str) -> AsStep:
    return operations()[name].as_step


def _renewing(caller: Caller, store: Store) -> Callable[[], bool]:
    """Every wait polls for cancellation, which makes that the place to keep leases alive."""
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
