"""Every operation, declared once. The schema, the CLI, help and the docs derive from this."""

import functools
import importlib
import inspect
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

from ..core.call import AsStep, Call
from ..core.documents import Json
from ..core.history import InFlows, InJournal
from ..core.models import Confirmable, Reply, Request, TargetRequest
from ..core.roles import declare_operations
from ..targets.abilities.base import Ability
from . import catalog

Handler = TypeVar("Handler", bound=Callable[..., Reply])
LONG_S = 1800
# The module that declares each operation. `make generate` writes it.
_INDEX = Path(catalog.__file__).with_name("index.json")
_GROUPS_THAT_READ = ("building", "flows", "runner")
_FIELDS_THAT_READ = frozenset({"program", "command", "scheme", "steps"})


class Risk(StrEnum):
    READ_ONLY = "read-only"
    CHANGES_STATE = "changes state"
    DESTRUCTIVE = "destructive"


@dataclass(frozen=True)
class OverSsh:
    """How an operation runs when `ssh_host` is set. By default, it runs only on the Mac."""

    stays_here: Callable[[Call, Json], bool] = lambda call, parameters: False
    also_runs_here: bool = False  # after it has succeeded on the Mac
    reads_project: bool = False  # even though its group and parameters do not show it
    runs_flow: bool = False  # the variables that the flow at `path` names are sent too


@dataclass(frozen=True)
class Operation:
    name: str
    group: str
    module: str  # within the catalog
    description: str
    input: type[Request]
    output: type[Reply]
    handler: Callable[..., Reply]
    risk: Risk
    example: dict[str, Any]
    timeout_s: float
    needs: type[Ability] | None
    takes_turn: bool
    is_idempotent: bool
    positional: str | None
    needs_settings: bool
    in_flows: InFlows
    in_journal: InJournal
    as_step: AsStep
    over_ssh: OverSsh
    destroys_with: str | None

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]

    @property
    def can_destroy(self) -> bool:
        return self.risk is Risk.DESTRUCTIVE or self.destroys_with is not None

    @property
    def reads_project(self) -> bool:
        """Whether a remote Mac needs the project's files. Listing them would slow down a tap."""
        has_field = not _FIELDS_THAT_READ.isdisjoint(self.input.model_fields)
        return has_field or self.group in _GROUPS_THAT_READ or self.over_ssh.reads_project

    def destroys(self, request: Request) -> bool:
        flag = self.destroys_with
        return bool(getattr(request, flag)) if flag else self.risk is Risk.DESTRUCTIVE


_declared: dict[str, Operation] = {}


def operation(
    risk: Risk,
    *,
    example: dict[str, Any],
    timeout_s: float = 60,
    takes_turn: bool = False,
    idempotent: bool = False,
    positional: str | None = None,
    needs_settings: bool = True,
    in_flows: InFlows = InFlows.NOT_A_STEP,
    in_journal: InJournal = InJournal.NOTHING,
    as_step: AsStep | None = None,
    over_ssh: OverSsh | None = None,
    destroys_with: str | None = None,
) -> Callable[[Handler], Handler]:
    """Declare `def name(call, request[, ability]) -> Reply`. Its docstring is its help.

    The annotations give the input, the output and the ability it needs, for which dispatch
    chooses a target. With `takes_turn`, it holds that target while it runs. It is `idempotent` if a
    repeat changes nothing more. `positional` is the parameter that the CLI also takes without a
    flag. Without `needs_settings`, broken settings give way to the defaults. `in_flows` says
    whether it can be a flow's step, and whether `save_flow` writes it down. `destroys_with`
    names a flag that makes it destructive: that flag stands for `confirm`, and needs approval.
    `as_step` says whether `verify` takes it as a step, and whether its success proves anything.
    `in_journal` says how it is recorded, and `over_ssh` where it runs when `ssh_host` is set.
    """

    def declare(handler: Handler) -> Handler:
        hints = inspect.get_annotations(handler)
        output = hints.pop("return")
        _, request, *ability = hints.values()
        assert issubclass(request, Confirmable) == (risk is Risk.DESTRUCTIVE), handler
        assert issubclass(request, TargetRequest) or not ability, handler
        assert ability or not takes_turn, handler
        module = handler.__module__.removeprefix(f"{catalog.__name__}.")
        _declared[handler.__name__] = Operation(
            name=handler.__name__,
            group=module.partition(".")[0],
            module=module,
            description=inspect.cleandoc(handler.__doc__ or ""),
            input=request,
            output=output,
            handler=handler,
            risk=risk,
            example=example,
            timeout_s=timeout_s,
            needs=ability[0] if ability else None,
            takes_turn=takes_turn,
            is_idempotent=idempotent,
            positional=positional,
            needs_settings=needs_settings,
            in_flows=in_flows,
            in_journal=in_journal,
            as_step=as_step or AsStep(),
            over_ssh=over_ssh or OverSsh(),
            destroys_with=destroys_with,
        )
        return handler

    return declare


class _Registry(Mapping[str, Operation]):
    """Looking one operation up imports only its module. Listing them imports the whole catalog."""

    def __getitem__(self, name: str) -> Operation:
        if module := _index().get(name):
            importlib.import_module(f"{catalog.__name__}.{module}")
        return _declared.get(name) or _load_all()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_load_all())

    def __len__(self) -> int:
        return len(_load_all())


def operations() -> Mapping[str, Operation]:
    """Return every operation by name: the loop first, then the other groups of the catalog."""
    return _Registry()


@functools.cache
def _index() -> dict[str, str]:
    return dict(json.loads(_INDEX.read_bytes()))


@functools.cache
def _load_all() -> dict[str, Operation]:
    import pkgutil

    for module in pkgutil.walk_packages(catalog.__path__, f"{catalog.__name__}."):
        importlib.import_module(module.name)
    ordered = sorted(_declared.values(), key=lambda op: (op.group != "loop", op.module))
    return {op.name: op for op in ordered}


declare_operations(operations())
