"""What a build is made from. Jobs import this module, so it must not import pydantic."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ..core.errors import DebuggerError
from ..core.files import read_record, write_record
from ..core.jobs.job import list_jobs
from ..core.scope import Scope
from ..core.store import Store, short_hash

DERIVED_DATA_AREA = "derived-data"
JOB_PREFIX = "b"
RECORD_VERSION = 1
UNKNOWN = object()  # a choice that cannot be worked out without running the build system
_DOING = "building this project"


@dataclass(frozen=True)
class BuildContext:
    """A project's stored records and locks, for use in a call or in a job."""

    container: Path  # the project file, such as an .xcworkspace
    store: Store
    scope: Scope
    env: dict[str, str]

    def record_file(self, name: str) -> Path:
        return self.store.project_folder(self.container) / f"{name}.json"

    def read(self, name: str) -> dict[str, Any] | None:
        return read_record(self.record_file(name), RECORD_VERSION)

    def write(self, name: str, record: dict[str, Any]) -> None:
        write_record(self.record_file(name), RECORD_VERSION, record)

    def cached(self, name: str, basis: Any, make: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """Return a stored record, which is made again whenever `basis` has changed."""
        record = self.read(name)
        if not record or record["basis"] != basis:
            self.write(name, record := {"basis": basis, **make()})
        return record

    @contextlib.contextmanager
    def holding(self, folder: Path) -> Iterator[None]:
        """Lock other builds out of a folder, such as DerivedData or Pods."""
        with contextlib.ExitStack() as held:
            if not try_to_hold(self.store, folder, held):
                self.scope.progress("Waiting for another build of this project")
                held.enter_context(self.store.lock(_lock_name(folder), self.scope, _DOING))
            # A killed supervisor frees the lock while its build runs on. Listing ends such orphans.
            list_jobs(self.store, JOB_PREFIX)
            yield


@dataclass(frozen=True)
class Plan(ABC):
    """Every choice that decides a build's result. Each build system adds its own."""

    root: Path
    container: Path
    output_folder: Path  # the last build is recorded for each folder and platform
    platform: str  # "iOS Simulator", "iOS", "macOS"

    @property
    def title(self) -> str:
        return self.container.stem

    @property
    def variant(self) -> str:
        """What tells apart the builds that can lie side by side in the output folder."""
        return ""

    @abstractmethod
    def choices(self, context: BuildContext) -> dict[str, Any]:
        """Return the values that make a build stale when they change, by their name in replies."""

    @abstractmethod
    def other_inputs(self, context: BuildContext, repository: Path) -> list[Path]:
        """List the inputs that checking the git repository would miss."""

    @abstractmethod
    def resources_among(self, documents: set[str]) -> set[str]:
        """Return those of the documents, such as a README, that are copied into the product."""

    @abstractmethod
    def with_counters(self) -> Self:
        """Return the plan of a build with coverage counters, which has a folder of its own."""

    @property
    def coverage_folder(self) -> Path:
        folder = self.output_folder
        if folder.parent.name == DERIVED_DATA_AREA:  # prune locks and removes each by itself
            return folder.with_name(f"x{short_hash(f'{folder.name} coverage')}")
        return folder / "coverage"

    def source_folders(self) -> list[Path]:
        """List folders that hold every input, if known. Then changes are tracked without git."""
        return []

    def loaded_by(self, product: Path) -> list[Path]:
        """List what a product loads from beside itself, which another build may overwrite."""
        return []

    def pod_install_reason(self, context: BuildContext) -> str | None:
        """Say why the build must begin with `pod install`, if it must."""
        return None


def default_derived_data(store: Store, container: Path) -> Path:
    """Return the DerivedData folder of the checkout that holds the container."""
    return store.without_spaces().area(DERIVED_DATA_AREA) / f"x{short_hash(str(container.parent))}"


def try_to_hold(store: Store, folder: Path, held: contextlib.ExitStack) -> bool:
    """Lock builds out of a folder until `held` closes. Returns False if one is using it."""
    try:
        held.enter_context(store.lock(_lock_name(folder), Scope().within(0), _DOING))
    except DebuggerError:
        return False
    return True


def _lock_name(folder: Path) -> str:
    return f"build {folder.resolve()}"
