"""Everything that settles a build. It crosses into the job as JSON, so it needs no pydantic."""

import contextlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from ..core.errors import DebuggerError
from ..core.jobs.job import list_jobs
from ..core.scope import Scope
from ..core.store import Store
from ..tools.xcodebuild import Selection, Xcodebuild

DERIVED_DATA_AREA = "derived-data"
JOB_PREFIX = "b"
_DOING = "building this project"
_PATHS = ("root", "container", "derived_data")


@dataclass(frozen=True)
class Plan:
    root: Path
    container: Path
    scheme: str | None  # None: the default, which may take an xcodebuild to find
    configuration: str | None
    platform: str  # as a destination spells it: "iOS Simulator", "iOS", "macOS"
    target_id: str | None  # None: any device of the platform, which is enough to build
    derived_data: Path
    build_args: list[str]
    install_pods: bool
    bundle_id: str | None

    @property
    def destination(self) -> str:
        if self.platform == "macOS":
            return "platform=macOS"
        if self.target_id:
            return f"platform={self.platform},id={self.target_id}"
        return f"generic/platform={self.platform}"

    def selection(self, scheme: str) -> Selection:
        return Selection(
            self.container,
            scheme,
            self.configuration,
            self.destination,
            self.derived_data,
            self.build_args,
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {name: str(getattr(self, name)) for name in _PATHS}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        paths: dict[str, Any] = {name: Path(data[name]) for name in _PATHS}
        return cls(**data | paths)


@dataclass(frozen=True)
class Workshop:
    """What working on a container takes, in a call or in a job."""

    container: Path
    store: Store
    scope: Scope
    env: dict[str, str]

    @property
    def xcodebuild(self) -> Xcodebuild:
        return Xcodebuild(self.scope, self.env)

    def memory(self, name: str) -> Path:
        """A file in which something about this container is remembered."""
        return self.store.project_folder(self.container) / f"{name}.json"

    @contextlib.contextmanager
    def holding(self, folder: Path) -> Iterator[None]:
        """Keep other builds out of a DerivedData or a Pods folder."""
        with contextlib.ExitStack() as held:
            if not try_to_hold(self.store, folder, held):
                self.scope.progress("Waiting for another build of this project")
                held.enter_context(self.store.lock(_lock_name(folder), self.scope, _DOING))
            # A killed supervisor lets go of the lock but not of its xcodebuild. This ends that.
            list_jobs(self.store, JOB_PREFIX)
            yield


def try_to_hold(store: Store, folder: Path, held: contextlib.ExitStack) -> bool:
    """Keep builds out of a folder until `held` closes. False when one is using it."""
    try:
        held.enter_context(store.lock(_lock_name(folder), Scope().within(0), _DOING))
    except DebuggerError:
        return False
    return True


def _lock_name(folder: Path) -> str:
    return f"build {folder.resolve()}"
