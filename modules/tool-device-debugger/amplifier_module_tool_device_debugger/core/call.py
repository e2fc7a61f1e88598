"""Who is calling, and everything that one call may use."""

import contextlib
import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .documents import Json
from .errors import DebuggerError
from .history import CallHistory
from .jobs.job import is_owned
from .jobs.meta import Lease
from .locks import Ticket
from .models import Request
from .processes import ProcessId
from .project import Project, absolute
from .scope import Scope
from .settings.model import Settings
from .store import Store, short_hash
from .text import one_line

OWNER_VARIABLE = "DEVICE_DEBUGGER_OWNER"
# Names a file that the MCP server creates once its client has taken up the tools.
LISTED_VARIABLE = "DEVICE_DEBUGGER_LISTED_FILE"


@dataclass(frozen=True)
class Measurement:
    """A call's request to count which changed code runs. The calls that it makes inherit this."""

    folder: Path  # where the app writes its counters
    history: CallHistory  # of the call that asked
    top: Path  # the repository
    commit: str  # the base
    label: str
    changed: list[str]  # the sources that differ from the base, relative to `top`


@dataclass(frozen=True)
class Caller:
    """What a front end knows about whoever it serves."""

    working_dir: Path
    # A delegate's name extends its parent's: "root/child". None means the project's user.
    owner: str | None = None
    # Jobs end when this process does. None: they get an idle lease.
    lease_holder: ProcessId | None = None
    config: Mapping[str, Any] = field(default_factory=dict)
    is_cancelled: Callable[[], bool] = lambda: False
    progress: Callable[[str], None] = lambda text: None
    # Asks a human to allow something. If None, only the `confirm` parameter is checked.
    ask_human: Callable[[str], bool] | None = None
    # The push modes that the front end can carry out.
    pushes: frozenset[str] = frozenset()
    # Added to the environment of the shell lines and programs that its calls start.
    variables: Mapping[str, str] = field(default_factory=dict)
    # Its project, when that was found on another machine and this one holds only a copy.
    project: Project | None = None
    # For a `wait` among steps: the Unix time before which no line counts.
    hears_from: float = 0.0
    # Set when the caller is another operation: that call's history.
    parent: CallHistory | None = None
    is_step: bool = False  # the call is a step of another, which gives the verdict
    expected_exits: frozenset[int] = frozenset()  # the app's exit codes that such a call asks for
    expected_lines: tuple[Callable[[str], bool], ...] = ()  # each tells a line that it asks for
    measurement: Measurement | None = None  # set under coverage=true
    retry: str = "call restart"  # how this caller starts the app again, for hints
    # Set by `prove`: its scratch tree, and the repository that this stands for.
    copy_of: tuple[str, str] | None = None
    # Also by `prove`: given an iOS app's bundle id once it is built, and is no longer running.
    before_install: Callable[[str], None] | None = None


@dataclass(frozen=True)
class AsStep:
    """How an operation behaves as a step of `verify`, `run` or a flow."""

    is_allowed: bool = True
    # Given its parameters and its reply: whether this success shows anything about the app.
    proves: Callable[[Json, Json], bool] = lambda step, reply: bool(reply.get("changed"))
    # Given the same: whether it acted, and nothing showed that this had any effect.
    is_unobserved: Callable[[Json, Json], bool] = lambda step, reply: (
        False in (reply.get("verified"), reply.get("changed"))
        and not any(map(reply.get, ("verified", "changed", "logs")))
    )
    # Given its parameters: whether it works on files, and so needs no target.
    reads_files: Callable[[Json], bool] = lambda step: False
    takes_capture: bool = False  # it is given the capture of the app under test
    counts_lines: bool = True  # its `since`, if it has one, is a cursor of that capture
    waits_for_line: bool = False  # it must not be satisfied by a line from before the steps


@dataclass(frozen=True)
class Call:
    caller: Caller
    project: Project
    settings: Settings
    store: Store
    scope: Scope
    timeout_s: float
    max_bytes: int
    # Runs another operation for the same caller, and returns its reply.
    dispatch: Callable[[Any, Caller], dict[str, Any]]
    # Validates another call without running it.
    parse: Callable[[Any], Request]
    # Looks up what an operation declares about itself as a step.
    as_step: Callable[[str], AsStep]
    # Copies of this call, such as one with another timeout, share its history.
    history: CallHistory = field(default_factory=CallHistory)

    @property
    def retry(self) -> str:
        return self.caller.retry

    @property
    def owner(self) -> str:
        return self.caller.owner or "project:" + str(self.project.root).replace("/", "|")

    @property
    def lease(self) -> Lease:
        return Lease(self.caller.lease_holder, self.settings.idle_lease_s)

    @property
    def tool_env(self) -> dict[str, str]:
        """Return variables that make child programs use this call's Xcode, store and owner."""
        env = {"DEVICE_DEBUGGER_HOME": str(self.store.root), OWNER_VARIABLE: self.owner}
        if xcode := self.settings.developer_dir:
            env["DEVELOPER_DIR"] = str(absolute(xcode, self.project.root))
        return {**self.caller.variables, **env}

    def app_key(self, *parts: object) -> str:
        """Identify a host app. One in a copy of the project replaces the project's own."""
        text = json.dumps([str(self.project.root), *parts, self.settings.instance])
        if copy_of := self.caller.copy_of:
            copy, original = (json.dumps(path)[1:-1] for path in copy_of)
            text = text.replace(copy, original)
        return short_hash(text)

    def owns(self, owner: str) -> bool:
        return is_owned(owner, self.owner)

    def is_same_session(self, owner: str) -> bool:
        """Whether something belongs to the same root session."""
        return owner.partition("/")[0] == self.owner.partition("/")[0]

    def secret_in(self, variable: str) -> str:
        """Return a variable's value, which is kept out of what is stored about this call."""
        if text := os.environ.get(variable):
            self.history.secrets[text] = variable
            return text
        raise DebuggerError(
            "not_found",
            f"The variable {one_line(variable, 60)} is not set, or is empty.",
            "Set it in the environment that device-debugger runs in.",
        )

    def with_scope(self, scope: Scope) -> "Call":
        return replace(self, scope=scope)

    def with_timeout(self, timeout_s: float) -> "Call":
        return replace(self, scope=self.scope.renewed(timeout_s), timeout_s=timeout_s)

    def invoke(self, raw: Mapping[str, Any]) -> dict[str, Any]:
        """Run another operation as part of this one, in the same project."""
        project = str(self.project.container or self.project.start)
        # A front end may open a call that is no operation. What it invokes stands alone.
        parent = self.history if self.history.operation else None
        return self.dispatch({"project": project, **raw}, replace(self.caller, parent=parent))

    @contextlib.contextmanager
    def turn(self, target_id: str) -> Iterator[None]:
        """Hold a target for one action. Never hold it across a wait or a shell line."""
        with Ticket(self.store).turn(target_id, self.scope):
            yield
