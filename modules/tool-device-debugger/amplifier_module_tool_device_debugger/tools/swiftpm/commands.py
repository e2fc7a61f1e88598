"""The `swift` command lines for a package, and its short queries. Jobs run the builds."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.documents import typed
from ...core.errors import DebuggerError
from ...core.programs import Completed, find_program, run_program
from ...core.scope import Scope
from ...core.text import one_line
from ..xcode.xcodebuild import Xcodebuild, answer_in
from .log import PackageLog

_ASK_S = 900  # a query may fetch dependencies, or build the tests
_TEST_NAME = re.compile(r"[^\s./]+\.\S.*")
_NAME_PART = re.compile(r"(?:\(.*?\)|[^./])+")


class SwiftRefused(DebuggerError):
    """swift failed to answer. The report says why, as it would for a build."""

    def __init__(self, question: str, done: Completed, folder: Path) -> None:
        log = PackageLog(folder)
        log.feed(done.stdout_bytes + b"\n" + done.stderr.encode())
        self.report = log.finish(done.exit_code or 1)
        why = self.report.errors[0].message if self.report.errors else "it gave no answer"
        super().__init__(
            "tool_failed",
            f"swift {question} failed: {one_line(why, 400)}",
            "Fix what its output shows.",
            output=done.output_tail,
        )


@dataclass(frozen=True)
class Description:
    """What a manifest declares. An executable target with no product is given one by swift."""

    name: str
    products: dict[str, str]  # each one's type, such as executable or library
    targets: list[dict[str, str]]  # name, type and path
    platforms: dict[str, str]  # the oldest version of each
    has_dependencies: bool
    tools_version: str

    @property
    def executables(self) -> list[str]:
        return [name for name, kind in self.products.items() if kind == "executable"]


@dataclass(frozen=True)
class SwiftPackage:
    """The arguments shared by building, testing and finding the product, so they cannot differ."""

    folder: Path
    scratch: Path
    configuration: str
    extra: Sequence[str] = ()

    def build_argv(self, product: str | None) -> list[str]:
        return ["swift", "build", *self._options(), *([f"--product={product}"] if product else [])]

    def test_argv(self, *words: str) -> list[str]:
        return ["swift", "test", *self._options(), *words]

    def package_argv(self, *words: str) -> list[str]:
        return ["swift", "package", *self._places(), *words]

    def describe(self, scope: Scope, env: Mapping[str, str]) -> Description:
        done = self._ask(scope, env, self.package_argv("describe", "--type", "json"), "describe")
        if found := answer_in(done.stdout, parse_description):
            return found
        raise SwiftRefused("package describe", done, self.folder)

    def products_folder(self, scope: Scope, env: Mapping[str, str]) -> Path:
        argv = [*self.build_argv(None), "--show-bin-path"]
        done = self._ask(scope, env, argv, "--show-bin-path")
        if paths := [line for line in done.stdout.split("\n") if line.startswith("/")]:
            return Path(paths[-1])
        raise SwiftRefused("build --show-bin-path", done, self.folder)

    def tests(self, scope: Scope, env: Mapping[str, str]) -> list[str]:
        """List the tests. This builds them, so the caller must hold the scratch folder's lock."""
        done = self._ask(scope, env, self.test_argv("list"), "list")
        return list(dict.fromkeys(filter(_TEST_NAME.fullmatch, done.stdout.split("\n"))))

    def _places(self) -> list[str]:
        return ["--package-path", str(self.folder), "--scratch-path", str(self.scratch)]

    def _options(self) -> list[str]:
        return [*self._places(), "--configuration", self.configuration, *self.extra]

    def _ask(self, scope: Scope, env: Mapping[str, str], argv: list[str], word: str) -> Completed:
        done = run_program(scope, argv, timeout_s=_ASK_S, cwd=self.folder, env=env)
        if done.exit_code:
            raise SwiftRefused(f"{argv[1]} {word}", done, self.folder)
        return done


def require_swift() -> None:
    if not find_program("swift"):
        raise DebuggerError(
            "missing_tool",
            "swift is not on PATH, so this Swift package cannot be built here.",
            "Install Xcode or a Swift toolchain. To launch something else, pass program.",
        )


def toolchain_identity(scope: Scope, env: Mapping[str, str]) -> list[object]:
    """Return a value that changes when the toolchain is switched or updated. Runs no swift."""
    # On a Mac, swift only forwards to the selected Xcode. Under swiftly, to the one in its config.
    found = Path(find_program("swift") or "swift")
    files = [found.resolve(), found.parent.parent / "config.json"]
    stamps = [f"{file} {file.stat().st_mtime_ns}" for file in files if file.is_file()]
    return [*stamps, *Xcodebuild(scope, env).identity()]


def parse_description(document: Any) -> Description:
    return Description(
        name=typed(document["name"], str),
        products={typed(p["name"], str): min(p["type"]) for p in document["products"]},
        targets=[
            {key: typed(target[key], str) for key in ("name", "type", "path")}
            for target in document["targets"]
        ],
        platforms={each["name"]: each["version"] for each in document.get("platforms", [])},
        has_dependencies=bool(document.get("dependencies")),
        tools_version=str(document.get("tools_version", "")),
    )


def test_filters(only: Sequence[str], skip: Sequence[str]) -> list[str]:
    flags = (("--filter", only), ("--skip", skip))
    return [word for flag, names in flags for name in names for word in (flag, _pattern(name))]


def _pattern(name: str) -> str:
    """Match whole parts of `Module.Suite/test`, whether a name joins them by dots or slashes."""
    parts = _NAME_PART.findall(name.removesuffix("()")) or [name]
    quoted = (re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", part) for part in parts)
    # Swift Testing's names end with /File.swift:line:column, which must not pass for a suite.
    return rf"(?:^|[./]){'[./]'.join(quoted)}(?:$|[/(]|\.(?!swift:))"
