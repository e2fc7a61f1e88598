"""xcodebuild's command lines and short queries, and which Xcode is in use. Jobs run the builds."""

import contextlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ...core.documents import MISSHAPEN, typed
from ...core.errors import DebuggerError
from ...core.programs import Completed, find_program, run_program
from ...core.scope import Scope
from ...core.text import one_line
from .build_log import BuildLog, parse_destination
from .build_report import BuildReport

# Any query can start package resolution, which clones repositories.
_ASK_S = 900
_SETUP_S = 30.0
_JSON_START = re.compile(r"^[\[{]", re.MULTILINE)

Answer = TypeVar("Answer")


class Refused(DebuggerError):
    """xcodebuild failed to answer. The report says why, as it would for a build."""

    def __init__(self, question: str, done: Completed) -> None:
        log = BuildLog()
        log.feed(done.stdout_bytes + b"\n" + done.stderr.encode())
        self.report: BuildReport = log.finish(done.exit_code or 1)
        why = self.report.errors[0].message if self.report.errors else "it gave no answer"
        super().__init__(
            "tool_failed",
            f"xcodebuild {question} failed: {one_line(why, 400)}",
            "Fix what its output shows; doctor checks Xcode itself.",
            output=done.output_tail,
        )


@dataclass(frozen=True)
class Selection:
    """The arguments shared by building, testing and finding the product, so they cannot differ."""

    container: Path
    scheme: str
    configuration: str | None
    destination: str
    derived_data: Path
    extra: Sequence[str] = ()

    def argv(self, *words: str) -> list[str]:
        return [
            "xcodebuild",
            *_container_args(self.container),
            *("-scheme", self.scheme),
            *(("-configuration", self.configuration) if self.configuration else ()),
            *("-destination", self.destination),
            *("-derivedDataPath", str(self.derived_data)),
            *self.extra,
            *words,
        ]


@dataclass(frozen=True)
class Listing:
    name: str
    schemes: list[str]
    targets: list[str]  # empty for a workspace
    configurations: list[str]  # empty for a workspace


@dataclass(frozen=True)
class TargetSettings:
    target: str
    values: dict[str, str]


def require_xcodebuild() -> None:
    if not find_program("xcodebuild"):
        raise DebuggerError(
            "missing_tool",
            "xcodebuild is not on PATH, so nothing can be built here.",
            "That needs a Mac with Xcode; see doctor. explain reads saved logs on any machine.",
        )


def signing_args(team: str) -> list[str]:
    """Return arguments that sign for a phone.

    A simulator build must not get them: it keeps ad-hoc signing, and with it its entitlements.
    """
    return [
        "-allowProvisioningUpdates",
        "-allowProvisioningDeviceRegistration",
        f"DEVELOPMENT_TEAM={team}",
        "CODE_SIGN_STYLE=Automatic",
        "CODE_SIGN_IDENTITY=Apple Development",
    ]


def filter_args(only: Sequence[str], skip: Sequence[str], plan: str | None) -> list[str]:
    return [
        *(f"-only-testing:{name}" for name in only),
        *(f"-skip-testing:{name}" for name in skip),
        *(("-testPlan", plan) if plan else ()),
    ]


def result_args(bundle: Path) -> list[str]:
    # Collecting diagnostics after a failure can take ten minutes, or ask for a password.
    return ["-resultBundlePath", str(bundle), "-collect-test-diagnostics", "never"]


def json_documents(output: str) -> Iterator[Any]:
    """Yield each JSON document that starts a line. Notices or a build's log may surround them."""
    for start in _JSON_START.finditer(output):
        with contextlib.suppress(ValueError, RecursionError):
            yield json.JSONDecoder().raw_decode(output, start.start())[0]


def parse_listing(document: Any) -> Listing:
    inner = document.get("workspace") or document["project"]
    lists = (_texts(inner.get(key, [])) for key in ("schemes", "targets", "configurations"))
    return Listing(typed(inner["name"], str), *lists)


def parse_settings(document: Any) -> list[TargetSettings]:
    return [
        TargetSettings(
            typed(row.get("target", ""), str),
            {name: text for name, text in row["buildSettings"].items() if isinstance(text, str)},
        )
        for row in document
    ]


def parse_sdks(document: Any) -> list[str]:
    return _texts(sdk["canonicalName"] for sdk in document)


def parse_tests(document: Any) -> list[str]:
    if problems := document.get("errors"):  # it can list these and still exit 0
        raise Refused("-enumerate-tests", Completed(1, b"", f"error: {problems[0]}"))
    plans = document["values"]
    found = (test["identifier"] for plan in plans for test in plan.get("enabledTests", []))
    return list(dict.fromkeys(_texts(found)))


def answer_in(output: str, parse: Callable[[Any], Answer]) -> Answer | None:
    """Parse the first JSON document that has the shape that `parse` expects."""
    for document in json_documents(output):
        with contextlib.suppress(*MISSHAPEN):
            return parse(document)
    return None


@dataclass(frozen=True)
class Xcodebuild:
    scope: Scope
    env: Mapping[str, str]

    def listing(self, container: Path, derived_data: Path | None = None) -> Listing:
        """List the schemes. This clones the packages, so it puts them where a build will look."""
        argv = ["xcodebuild", *_container_args(container), "-list", "-json"]
        if derived_data:
            argv += ["-clonedSourcePackagesDirPath", str(derived_data / "SourcePackages")]
        return self._ask(argv, "-list", parse_listing)

    def settings(self, selection: Selection) -> list[TargetSettings]:
        argv = selection.argv("-showBuildSettings", "-json")
        return self._ask(argv, "-showBuildSettings", parse_settings)

    def sdks(self) -> list[str]:
        return self._ask(["xcodebuild", "-showsdks", "-json"], "-showsdks", parse_sdks)

    def destinations(self, container: Path, scheme: str) -> list[dict[str, str]]:
        argv = ["xcodebuild", *_container_args(container), "-scheme", scheme, "-showdestinations"]
        rows = map(str.strip, self._run(argv, "-showdestinations").stdout.splitlines())
        return [parse_destination(row) for row in rows if row.startswith("{ ")]

    def tests(self, selection: Selection, filters: Sequence[str]) -> list[str]:
        """List the tests. This builds them, so the caller must hold the lock on DerivedData."""
        how = ["-test-enumeration-style", "flat", "-test-enumeration-format", "json"]
        argv = selection.argv(*filters, "-enumerate-tests", *how, "test")
        return self._ask(argv, "-enumerate-tests", parse_tests)

    def identity(self) -> list[object]:
        """Return a value that changes when Xcode is switched or updated. Runs no xcodebuild."""
        folder = XcodeSetup(self.scope, self.env).folder() or ""
        files = [find_program("xcodebuild") or ""]
        files += [f"{folder}/{up}/version.plist" for up in ("Contents", "..") if folder]
        stats = [Path(file).stat() for file in files if Path(file).is_file()]
        return [folder, os.environ.get("TOOLCHAINS"), *([s.st_mtime_ns, s.st_size] for s in stats)]

    def _run(self, argv: list[str], question: str) -> Completed:
        require_xcodebuild()
        done = run_program(self.scope, argv, timeout_s=_ASK_S, env=self.env)
        if done.exit_code or "xcodebuild: error:" in done.stderr:
            raise Refused(question, done)
        return done

    def _ask(self, argv: list[str], question: str, parse: Callable[[Any], Answer]) -> Answer:
        done = self._run(argv, question)
        if (answer := answer_in(done.stdout, parse)) is None:
            raise Refused(question, done)
        return answer


@dataclass(frozen=True)
class XcodeSetup:
    scope: Scope
    env: Mapping[str, str]

    @property
    def stated_folder(self) -> str | None:
        """DEVELOPER_DIR, which outranks xcode-select."""
        return self.env.get("DEVELOPER_DIR") or os.environ.get("DEVELOPER_DIR") or None

    def folder(self) -> str | None:
        if self.stated_folder or not find_program("xcode-select"):
            return self.stated_folder
        done = run_program(self.scope, ["xcode-select", "-p"], timeout_s=_SETUP_S)
        return None if done.exit_code else done.stdout.strip()

    def xcodebuild(self, *words: str) -> Completed:
        return run_program(self.scope, ["xcodebuild", *words], timeout_s=_SETUP_S, env=self.env)


def parse_version(text: str) -> str | None:
    """Turn the output of `xcodebuild -version` into "Xcode 26.5 (17F42)"."""
    found = re.search(r"^(Xcode \d.{0,100}?)\s*^Build version (\S+)", text, re.MULTILINE)
    return f"{found[1]} ({found[2]})" if found else None


def installed_xcodes() -> list[Path]:
    """List the copies of Xcode in the usual folders, with plain Xcode.app first."""
    places = (Path("/Applications"), Path.home() / "Applications")
    found = [app for place in places for app in sorted(place.glob("Xcode*.app"), reverse=True)]
    complete = [app for app in found if (app / "Contents/Developer").is_dir()]
    return sorted(complete, key=lambda app: app.name != "Xcode.app")


def _container_args(container: Path) -> list[str]:
    if container.name == "Package.swift":  # Xcode opens a package's folder as a workspace
        return ["-workspace", str(container.parent)]
    return ["-workspace" if container.suffix == ".xcworkspace" else "-project", str(container)]


def _texts(values: Iterable[object]) -> list[str]:
    return [typed(value, str) for value in values]
