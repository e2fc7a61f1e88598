"""With `ssh_host` set: running a call on the Mac, and fetching the files that its reply names."""

import base64
import contextlib
import functools
import os
import platform
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.call import Call
from ..core.documents import Json, Place, map_text, texts_in
from ..core.errors import DebuggerError
from ..core.roles import CallFields, Role, roles_in, texts_by_role
from ..core.settings.model import Settings
from ..core.store import FETCHED_AREA, short_hash
from ..flows.variables import references
from ..manage.doctor.basics import check_basics
from ..manage.models import DoctorReply, HealthCheck
from .connection import copy_files
from .link import Link, agent_env, new_message
from .mirror import FileTree, mirror_folder, scan

if TYPE_CHECKING:
    from ..flows.flow import Vocabulary

_SYNC_S = 3600
_SYNC_TRIES = 3
_OWN_SETTINGS = ("home", "ssh_")
# These tell an app or a command which test worker it belongs to.
_INHERITED = ("DEVICE_DEBUGGER_INSTANCE", "DEVICE_DEBUGGER_TARGET")
# These describe a machine, so ours would break the Mac's programs.
_MACHINES_OWN = frozenset({"HOME", "PATH", "PWD", "SHELL", "TMPDIR", "USER", "LOGNAME"})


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
        # Skip folders above the project, and paths that only the Mac has, such as /Users on Linux.
        if not root.is_relative_to(path) and os.path.lexists("/" + path.parts[1]):
            self.places[text] = path

    def trees(self) -> list[FileTree]:
        call = self.call
        project = scan(call.scope, call.project.root, call.settings.ssh_exclude, call.store.root)
        tops = {path for path in self.places.values() if path.is_file() or path.is_dir()}
        sent = {top for top in tops if project.covers(str(top))}
        return [project, *(scan(call.scope, top) for top in sorted(tops - sent))]


def send(
    call: Call, raw: Json, reads_project: bool, is_approved: bool, flow_steps: "Vocabulary | None"
) -> Json:
    """Run a call on the Mac. With `flow_steps`, its path is a flow, whose variables go too."""
    typed = _typed_variables(raw, roles_in(raw, CallFields))
    if flow_steps:
        from ..flows.flow import roles_in_flow

        flow = _flow_at(call, raw["path"])
        raw = raw | {"variables": _flow_variables(flow) | raw.get("variables", {})}
        typed |= _typed_variables(flow, roles_in_flow(flow, flow_steps))
    return _run_there(call, raw, reads_project, is_approved, typed)


def examine_both_ends(call: Call) -> DoctorReply:
    """Run `doctor` on this machine, on the connection, and on the Mac."""
    host = call.settings.ssh_host
    here = list(check_basics(call))
    try:
        reply = _run_there(call, {"operation": "doctor", "max_bytes": 2**20}, False, False)
        if not reply["ok"]:
            raise DebuggerError.from_json(reply["error"])
    except DebuggerError as error:
        call.scope.check_cancelled()
        failed = HealthCheck(
            name="ssh", status="fail", detail=error.message, remediation=error.hint
        )
        return DoctorReply(summary="Not ready; first to fix: ssh.", checks=[failed, *here])
    there = DoctorReply.model_validate({key: reply[key] for key in reply.keys() - {"ok"}})
    # The Mac is sent this end's settings, so it has none of its own to check.
    checks = [
        check.model_copy(update={"name": f"{host}: {check.name}"})
        for check in there.checks
        if check.name != "settings"
    ]
    connected = HealthCheck(name="ssh", status="ok", detail=f"{host} runs this same version.")
    there.checks = [*checks, connected, *here]
    there.summary = f"On {host}: {there.summary}"
    if broken := next((check for check in here if check.status == "fail"), None):
        there.ready, there.summary = False, f"Not ready; first to fix: {broken.name}."
    return there


def _run_there(
    call: Call, raw: Json, reads_project: bool, is_approved: bool, typed: Collection[str] = ()
) -> Json:
    """Send the files that a call needs, run it, and fetch the files that it made.

    `is_approved` marks a destructive call that was approved here. `typed` names the variables
    whose values it types.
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
    return _with_local_files(link, result, files.places.values())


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
    link.exchange(new_message("commit", **about, digest=tree.digest, links=tree.inward_links()))


def _with_local_files(link: Link, result: Json, named: Collection[Path]) -> Json:
    """Fetch a reply's files, and point it at them. `named` are the paths that the call gave."""
    reply: Json = result["reply"]
    moved: dict[str, str] = {}
    entry = functools.cache(lambda: link.call.store.new_entry(FETCHED_AREA, "f"))
    for file in result["files"]:
        try:
            place = _place(link, file, named, entry)
            _download(link, file, place)
        except (DebuggerError, OSError) as error:
            # The operation has run, and its reply must not be lost with the file.
            there = f"{link.ssh.host}:{file['path']}"
            moved[file["original"] or file["path"]] = there
            reply.setdefault("warnings", []).append(f"{there} was not brought back: {error}")
        else:
            if str(place) != file["original"]:
                moved[file["original"] or file["path"]] = str(place)

    def change(text: str, where: Place) -> str:
        for old, new in moved.items() if "warnings" not in where else ():
            text = text.replace(old, new)
        return text

    return dict(map_text(reply, change)) if moved else reply


def _place(link: Link, file: Json, named: Collection[Path], entry: Callable[[], Path]) -> Path:
    """Choose where a file goes. The Mac cannot pick a place outside the project or `named`."""
    if original := file["original"]:
        real = Path(os.path.realpath(original))
        beside = [path.with_suffix(".images") for path in named if path.suffix.lower() == ".md"]
        if any(map(real.is_relative_to, (link.call.project.root, *named, *beside))):
            return Path(original)
    # Folders keep two steps' images apart, and a Markdown report's beside it.
    parts = Path(os.path.normpath(f"/{file['path']}")).parts[1:]
    is_illustration = parts[-2].endswith(".images")
    return entry().joinpath(*parts[-3 if is_illustration else -2 :])


def _download(link: Link, file: Json, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    scratch = place.with_name(f".{place.name}.{os.getpid()}")
    try:
        with scratch.open("wb") as copy:
            copy.write(base64.b64decode(file["start"]))
            while copy.tell() < file["size"]:
                more = link.exchange(new_message("read", path=file["path"], offset=copy.tell()))
                if not copy.write(base64.b64decode(more["data"])):
                    raise OSError("it shrank while it was being read")
        scratch.replace(place)
    finally:
        scratch.unlink(missing_ok=True)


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
    """Return the values in the caller's environment of only the variables that a flow names."""
    names = {name for text, _ in texts_in(flow) for name in references(text)}
    names |= set(declared) if isinstance(declared := flow.get("variables"), dict) else set()
    return {name: os.environ[name] for name in names - _MACHINES_OWN if os.environ.get(name)}
