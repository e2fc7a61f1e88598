"""With `ssh_host` set: choosing which calls go to the Mac, running them, and fetching files."""

import base64
import contextlib
import functools
import os
import platform
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ..core import store
from ..core.call import Call
from ..core.documents import Json, Place, map_text, texts_in
from ..core.errors import DebuggerError
from ..core.jobs import job
from ..core.roles import CallFields, Role, roles_in, texts_by_role
from ..core.settings.model import Settings
from ..core.store import FETCHED_AREA, short_hash
from ..manage.doctor.basics import check_basics
from ..manage.models import DoctorReply, HealthCheck, Prune
from .connection import copy_files
from .link import Link, agent_env, new_message
from .mirror import FileTree, mirror_folder, scan

# Bringing back the screenshots, reports and videos that a reply names.


def with_local_files(link: Link, result: Json, named: Collection[Path]) -> Json:
    """`named` are the places outside the project that the call itself asked for."""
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
    """The Mac's word is never enough to write outside the project."""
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


# Running one call on the Mac.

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


# With ssh_host set: which calls stay here, and what the others need.

if TYPE_CHECKING:
    from ..flows.flow import Vocabulary

# Looking through a large project takes longer than a tap should, so only these calls do.
_GROUPS_THAT_READ = ("building", "flows", "runner")
_FIELDS_THAT_READ = frozenset({"program", "command", "scheme", "steps"})
# These describe a machine, so ours would break the Mac's programs.
_MACHINES_OWN = frozenset({"HOME", "PATH", "PWD", "SHELL", "TMPDIR", "USER", "LOGNAME"})


def stays_here(call: Call, name: str, given: Json) -> bool:
    if name == "details":  # this end has details of its own, such as a bug's traceback
        return any(call.store.entry(area, given["id"]).is_dir() for area in (store.AREA, job.AREA))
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
        from ..manage.prune import prune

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


# doctor, when the work is done on another machine: this end, the connection, then that end.


def examine_both_ends(call: Call) -> DoctorReply:
    host = call.settings.ssh_host
    here = list(check_basics(call))
    try:
        reply = run_there(call, {"operation": "doctor", "max_bytes": 2**20}, False, False)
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
