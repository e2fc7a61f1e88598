"""Running one call on the Mac."""

import os
import platform
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from ..core.call import Call
from ..core.documents import Json
from ..core.errors import DebuggerError
from ..core.roles import CallFields, Role, texts_by_role
from ..core.settings.model import Settings
from ..core.store import short_hash
from .copying import copy_files
from .fetching import with_local_files
from .link import Link, agent_env, new_message
from .mirror import mirror_folder
from .trees import FileTree, scan

_SYNC_S = 3600
_SYNC_TRIES = 3
_OWN_SETTINGS = ("home", "ssh_")
# An app or a command tells by these which worker it belongs to.
_INHERITED = ("DEVICE_DEBUGGER_INSTANCE", "DEVICE_DEBUGGER_TARGET")


@dataclass
class _Files:
    """The files that a call names. A path is this machine's unless it starts with `host:`."""

    call: Call
    places: dict[str, Path] = field(default_factory=dict)
    is_any_named: bool = False

    def add_from(self, fields: Json, annotation: object) -> None:
        for text, role, _ in texts_by_role(fields, annotation):
            if Role.PATH in role and not text.startswith(f"{self.call.settings.ssh_host}:"):
                self._add(text)

    def _add(self, text: str) -> None:
        self.is_any_named = True
        path = Path(os.path.realpath(self.call.project.path(text)))
        root = self.call.project.root
        # A folder above the project is no file to send. Without a /Users here, that is the Mac's.
        if not root.is_relative_to(path) and os.path.lexists("/" + path.parts[1]):
            self.places[text] = path

    def trees(self) -> list[FileTree]:
        call = self.call
        project = scan(call.scope, call.project.root, call.settings.ssh_exclude, call.store.root)
        tops = {path for path in self.places.values() if path.is_file() or path.is_dir()}
        sent = {top for top in tops if project.covers(str(top))}
        return [project, *(scan(call.scope, top) for top in sorted(tops - sent))]


def run_there(
    call: Call, raw: Json, reads_project: bool, is_approved: bool, typed: Collection[str] = ()
) -> Json:
    """`is_approved`: the call is destructive, and whoever had to be asked has been.

    `typed` names the variables that hold what it types.
    """
    link, project, files = Link.of(call), call.project, _Files(call)
    files.add_from(raw, CallFields)
    name = short_hash(f"{platform.node()} {project.root}")
    settings = call.settings.given()
    if reads_project:
        files.add_from(settings, Settings)
    inherited = {each: os.environ[each] for each in _INHERITED if each in os.environ}
    message = new_message(
        "call",
        raw={key: value for key, value in raw.items() if key != "project"},
        host=link.ssh.host,
        mirror=name,
        project=[
            str(project.root),
            str(project.start),
            project.container and str(project.container),
        ],
        places={text: str(path) for text, path in files.places.items() if text[:1] in "/~"},
        absent=[str(path) for path in files.places.values() if not os.path.lexists(path)],
        typed={variable: os.environ.get(variable, "") for variable in typed},
        settings={key: settings[key] for key in settings if not key.startswith(_OWN_SETTINGS)},
        owner=call.owner,
        pushes=sorted(call.caller.pushes),
        variables={**inherited, **call.caller.variables},
        has_human=call.caller.ask_human is not None and not is_approved,
    )
    # The digests go with the call, so that an unchanged project costs no round trip of its own.
    trees = files.trees() if reads_project or files.is_any_named else []
    result = link.exchange(message | {"trees": {tree.top: tree.digest for tree in trees}})
    if stale := result.get("stale"):
        link.call = call.with_timeout(_SYNC_S)
        with call.store.lock(f"sync {name}", link.call.scope, "sending the project"):
            for tree in trees:
                if tree.top in stale:
                    _sync(link, name, tree)
        link.call = call.with_timeout(call.timeout_s)
        result = link.exchange(message | {"trees": {}})
    link.call = call.with_timeout(_SYNC_S)
    return with_local_files(link, result, files.places.values())


def _sync(link: Link, name: str, tree: FileTree) -> None:
    about = {"mirror": name, "top": tree.top, "stamps": tree.stamps}
    for tries_left in reversed(range(_SYNC_TRIES)):
        needed = link.exchange(new_message("plan", **about))["needed"]
        link.call.scope.progress(f"Sending files to {link.ssh.host}")
        names = [path[1:] for path in needed if path in tree.stamps and os.path.lexists(path)]
        try:
            if names:
                argv, folder = link.sharing_argv(), mirror_folder(name)
                copy_files(link.call.scope, argv, Path("/"), names, folder, agent_env())
            break
        except DebuggerError as error:  # the connection may have dropped under it
            if error.code != "tool_failed" or not tries_left:
                raise
    link.exchange(new_message("commit", **about, digest=tree.digest))
