"""With ssh_host set: which calls stay here, and what the others need."""

import contextlib
import os
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from ..core import details
from ..core.call import Call
from ..core.documents import Json
from ..core.errors import DebuggerError
from ..core.jobs import job
from ..core.json_texts import Place, texts_in
from ..core.roles import CallFields, Role, roles_in
from ..upkeep.contract import Prune
from .calling import run_there

if TYPE_CHECKING:
    from ..flows.flow import Vocabulary

# Looking through a large project takes longer than a tap should, so only these calls do.
_GROUPS_THAT_READ = ("building", "flows", "runner")
_FIELDS_THAT_READ = frozenset({"program", "command", "scheme", "steps"})
# These describe a machine, so ours would break the Mac's programs.
_MACHINES_OWN = frozenset({"HOME", "PATH", "PWD", "SHELL", "TMPDIR", "USER", "LOGNAME"})


def stays_here(call: Call, name: str, given: Json) -> bool:
    if name == "details":  # this end has details of its own, such as a bug's traceback
        return any(
            call.store.entry(area, given["id"]).is_dir() for area in (details.AREA, job.AREA)
        )
    return name == "help"


def send(
    call: Call,
    name: str,
    group: str,
    fields: Collection[str],
    given: Json,
    is_approved: bool,
    vocabulary: "Vocabulary",
) -> Json:
    reads_project = group in _GROUPS_THAT_READ or not _FIELDS_THAT_READ.isdisjoint(fields)
    raw = {"operation": name, **given}
    typed = _typed_variables(raw, roles_in(raw, CallFields))
    if name == "run_flow":
        from ..flows.flow import roles_in_flow

        flow = _flow_at(call, given["path"])
        raw["variables"] = _flow_variables(flow) | given.get("variables", {})
        typed |= _typed_variables(flow, roles_in_flow(flow, vocabulary))
    reply = run_there(call, raw, reads_project or name == "audit", is_approved, typed)
    if name == "prune" and reply["ok"]:
        from ..upkeep.pruning import prune

        reply["summary"] += f" On this machine: {prune(call, Prune(**given)).summary}"
    return reply


def _typed_variables(calls: Json, roles: Mapping[Place, Role]) -> set[str]:
    """Return the names of the variables whose values these calls type."""
    texts = texts_in(calls)
    names = {text for text, at in texts if Role.VARIABLE_NAME in roles[at] and text.isidentifier()}
    return names - _MACHINES_OWN


def _flow_at(call: Call, path: str) -> Json:
    from ..flows.document import Document
    from ..flows.flow import flow_file

    with contextlib.suppress(DebuggerError):  # the Mac says what is wrong with the file
        if isinstance(flow := Document(flow_file(call.project, path), path).data, dict):
            return flow
    return {}


def _flow_variables(flow: Json) -> dict[str, str]:
    """A flow takes values from the caller's environment. Only those that it names are sent."""
    from ..flows.variables import references

    names = {name for text, _ in texts_in(flow) for name in references(text)}
    names |= set(declared) if isinstance(declared := flow.get("variables"), dict) else set()
    return {name: os.environ[name] for name in names - _MACHINES_OWN if os.environ.get(name)}
