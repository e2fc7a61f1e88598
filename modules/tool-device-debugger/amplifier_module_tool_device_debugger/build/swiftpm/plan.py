"""The plan of a Swift package's build, and the choice of its product. Jobs import this."""

import contextlib
import json
import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from ...core.documents import MISSHAPEN
from ...core.errors import DebuggerError, did_you_mean
from ...core.store import short_hash
from ...core.text import one_line
from ...tools.llvm_cov import CLANG_FLAGS, SWIFT_FLAGS, passed_on
from ...tools.swiftpm.commands import Description, SwiftPackage, toolchain_identity
from ..freshness import contents_of, is_covered
from ..plan import BuildContext, Plan
from ..sources import NEVER_READ

_SHOWN = 20
_LOADED = (".resources", ".bundle", ".so", ".dylib")


@dataclass(frozen=True)
class PackagePlan(Plan):
    """`container` is the Package.swift, and `output_folder` is swift's scratch folder."""

    product: str | None  # None: all of them
    configuration: str
    build_args: list[str]

    @property
    def title(self) -> str:
        return self.product or self.folder.name

    @property
    def folder(self) -> Path:
        return self.container.parent

    @property
    def variant(self) -> str:
        # Products and configurations do not overwrite each other, so each has its own record.
        return f" {self.configuration} {self.product or ''}"

    @property
    def package(self) -> SwiftPackage:
        return SwiftPackage(self.folder, self.output_folder, self.configuration, self.build_args)

    @property
    def dependency_record(self) -> Path:
        return self.output_folder / "workspace-state.json"

    def with_counters(self) -> Self:
        flags = [*passed_on("-Xswiftc", SWIFT_FLAGS), *passed_on("-Xcc", CLANG_FLAGS)]
        return replace(self, output_folder=self.coverage_folder, build_args=flags + self.build_args)

    def choices(self, context: BuildContext) -> dict[str, Any]:
        return {
            "list of build_args": short_hash(json.dumps(self.build_args)),  # they may hold secrets
            "Swift toolchain": toolchain_identity(context.scope, context.env),
        }

    def other_inputs(self, context: BuildContext, repository: Path) -> list[Path]:
        return [folder for folder in self.source_folders() if not is_covered(folder, repository)]

    def source_folders(self) -> list[Path]:
        """List the package, and the dependencies that are used in place, however indirect."""
        folders = [self.folder]
        with contextlib.suppress(OSError, ValueError, *MISSHAPEN):
            for each in json.loads(self.dependency_record.read_bytes())["object"]["dependencies"]:
                if path := each["state"].get("path"):
                    folders.append(Path(path))
        # swift follows links, which neither git nor a walk does.
        return [*folders, *_linked_from([top / "Sources" for top in folders])]

    def loaded_by(self, product: Path) -> list[Path]:
        beside = product.parent.glob("*") if product.is_file() else ()
        return [path for path in beside if path.suffix in _LOADED]

    def resources_among(self, documents: set[str]) -> set[str]:
        try:
            manifest = self.container.read_bytes()
        except OSError:
            return documents
        # What is outside every target cannot be a resource, unless a target is the whole folder.
        return {
            path
            for path in documents
            if "Sources" in Path(path).parts
            or any(os.fsencode(f'"{part}') in manifest for part in Path(path).parts)
        }


def _linked_from(folders: list[Path]) -> list[Path]:
    """List what the links at any depth of these folders lead to, and the links in there."""
    found: list[Path] = []
    pending = list(folders)
    while pending:
        with contextlib.suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                if NEVER_READ.fullmatch(entry.name):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    pending.append(Path(entry.path))
                elif entry.is_symlink() and (end := Path(os.path.realpath(entry))) not in found:
                    found.append(end)
                    pending.append(end)
    return found


def describe(context: BuildContext, plan: PackagePlan) -> Description:
    """Ask swift what the manifest declares: once, and again only when the answer may differ."""
    folder = plan.folder
    basis = [
        [contents_of(file) for file in sorted(folder.glob("Package*.swift"))],
        sorted(map(str, folder.glob("Sources/*/main.*"))),  # which makes a target an executable
        toolchain_identity(context.scope, context.env),
    ]

    def ask() -> dict[str, Any]:
        context.scope.progress("Reading Package.swift")
        return {"package": asdict(plan.package.describe(context.scope, context.env))}

    return Description(**context.cached("package", basis, ask)["package"])


def check_product(package: Description, named: str | None) -> None:
    if named and named not in package.products:
        raise DebuggerError(
            "not_found",
            f"The package {package.name} has no product {one_line(named, 80)}.",
            did_you_mean(named, package.products) + "Pass product as one of the candidates.",
            candidates=list(package.products)[:_SHOWN],
        )


def choose_executable(package: Description, named: str | None) -> str:
    check_product(package, named)
    executables = package.executables
    if found := named if named in executables else not named and only(executables):
        return found
    if named or not executables:
        what = f"{named} is a {package.products[named]}" if named else "it has no executable"
        raise DebuggerError(
            "not_found",
            f"There is nothing to launch in the package {package.name}: {what}.",
            "Pass product as one of the candidates."
            if executables
            else "test runs its tests. To launch something else, pass program or project.",
            candidates=executables[:_SHOWN],
        )
    raise DebuggerError(
        "ambiguous",
        f"The package {package.name} has {len(executables)} executables.",
        "Pass product as one of the candidates, or set it in .device-debugger.json.",
        candidates=executables[:_SHOWN],
    )


def only(names: list[str]) -> str | None:
    return names[0] if len(names) == 1 else None
