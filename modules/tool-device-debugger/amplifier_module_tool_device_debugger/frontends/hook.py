"""`device-debugger-hook`: the SessionStart and Stop hook of Claude Code and Codex.

It runs at the end of every turn in every project, so it imports no pydantic, and little else until
a project has opted in. It always exits with 0: no error of ours may keep an agent from stopping.
"""

import gc
import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.documents import Json
from ..core.project import find_project
from ..core.scope import Scope
from ..core.settings.file import stated_settings, switch
from ..core.text import decode_saved, one_line

if TYPE_CHECKING:
    from ..core.store import Store
    from ..verify.session_gate import SessionGate

_LIMIT_S = 20.0  # below the timeout in the plugin's hooks.json
_USAGE = "This is a hook for Claude Code and Codex, which send it an event as JSON on stdin."


def main() -> None:
    if sys.argv[1:] or sys.stdin.isatty():
        print(_USAGE)
        return
    gc.disable()  # this short life is mostly imports, which make no garbage
    try:
        answer = answer_event(json.loads(decode_saved(sys.stdin.buffer.read())))
    except Exception as error:
        cause = one_line(f"{error} {getattr(error, 'hint', '')}", 400)
        answer = {"systemMessage": f"device-debugger could not check for a verdict: {cause}"}
    if answer:
        print(json.dumps(answer))
    gc.freeze()  # or Python would look for some on its way out


def answer_event(event: Any) -> Json | None:
    """Return what to print for a host's event, or None to say nothing."""
    if not isinstance(event, dict) or not {"session_id", "hook_event_name"} <= event.keys():
        raise ValueError("the event has no session_id or no hook_event_name.")
    if event["hook_event_name"] not in ("SessionStart", "Stop"):
        return None
    # An event's folder follows the agent's `cd`. Claude Code also says where the session began.
    folder = os.environ.get("CLAUDE_PROJECT_DIR") or event.get("cwd") or "."
    project = find_project(Path(folder), None)
    settings = stated_settings({}, project.settings_file, os.environ)
    # With ssh_host, the verdicts are in the Mac's store.
    if not switch(settings, "gate") or settings.get("ssh_host", "none") != "none":
        return None
    from ..core.store import Store
    from ..verify.session_gate import SessionGate

    scope, store = Scope().within(_LIMIT_S), Store.at(settings.get("home"))
    session_id = f"{event['session_id']} {project.root}"
    # SessionStart comes again on resuming or compacting, which must not forgive earlier edits.
    session = SessionGate.load(store, session_id)
    if session is None:
        SessionGate.begin(scope, store, project.root).save(store, session_id)
        return None
    if event["hook_event_name"] == "SessionStart":
        return None
    told = session.told
    answer = _at_stop(event, session, scope, store, settings)
    if session.told != told:
        session.save(store, session_id)
    return answer


def _at_stop(
    event: Json, session: "SessionGate", scope: Scope, store: "Store", settings: Json
) -> Json | None:
    from ..verify.session_gate import missing_program, notice, reminder

    ruling = session.rule(scope, store)
    is_new, session.told = ruling.state != session.told, ruling.state
    if ruling.is_ok:
        return None
    if event.get("stop_hook_active"):  # the agent has had its second chance
        return {"systemMessage": notice(ruling)}
    if not is_new:
        return None
    root = Path(session.root)
    if not store.has_verdicts(root) and (missing := missing_program(root, settings)):
        return {"systemMessage": f"{notice(ruling)} It cannot run here, with no {missing}."}
    if event.get("permission_mode") == "plan":  # it may run nothing
        return {"systemMessage": notice(ruling)}
    return {"decision": "block", "reason": reminder(ruling)}


if __name__ == "__main__":
    main()
