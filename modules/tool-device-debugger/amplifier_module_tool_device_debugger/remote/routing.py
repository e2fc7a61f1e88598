"""With ssh_host set: which calls stay here, and what the others need."""

import contextlib
import os
import re
from collections.abc import Collection

from ..capture.contract import Prune
from ..core import details
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.files import read_user_file
from ..core.jobs import job
from ..core.text import decode_saved
from .calling import run_there
from .layout import Message

# Looking through a large project takes longer than a tap should, so only these calls do.
_GROUPS_THAT_READ = ("building", "flows")
_FIELDS_THAT_READ = frozenset({"program", "command", "scheme", "steps"})
_MAX_FLOW_BYTES = 2**20
_USED = re.compile(r"(?<!\$)\$\{([A-Za-z_]\w*)\}")
_DECLARED = re.compile(r"^variables:.*(?:\n(?:[ \t#].*)?)*", re.MULTILINE)


def stays_here(call: Call, name: str, given: Message) -> bool:
    if name == "details":  # this end has details of its own, such as a bug's traceback
        return any(
            call.store.entry(area, given["id"]).is_dir() for area in (details.AREA, job.AREA)
        )
    return name == "help"


def send(call: Call, name: str, group: str, fields: Collection[str], given: Message) -> Message:
    reads_project = group in _GROUPS_THAT_READ or not _FIELDS_THAT_READ.isdisjoint(fields)
    if name == "run_flow":
        given = given | {
            "variables": _flow_variables(call, given["path"]) | given.get("variables", {})
        }
    raw = {"operation": name, **given}
    reply = run_there(call, raw, reads_project or name == "audit", is_approved="confirm" in fields)
    if name == "prune" and reply["ok"]:
        from ..capture.pruning import prune

        reply["summary"] += f" On this machine: {prune(call, Prune(**given)).summary}"
    return reply


def _flow_variables(call: Call, path: str) -> dict[str, str]:
    """A flow takes values from the caller's environment. Only those that it names are sent."""
    with contextlib.suppress(DebuggerError):  # the Mac says what is wrong with the file
        text = decode_saved(read_user_file(call.project.path(path), _MAX_FLOW_BYTES))
        declared = re.findall(r"(\w+):", "".join(_DECLARED.findall(text)))
        names = {*_USED.findall(text), *declared}
        return {name: os.environ[name] for name in names if os.environ.get(name)}
    return {}
