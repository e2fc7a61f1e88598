"""The result of a build or a test run, whether read from a log or from a result bundle."""

import re
from dataclasses import asdict, dataclass, field
from typing import Any, Self

COMPILER_CRASHED = "The compiler crashed"
HOST_CRASHED = "The tests' host app crashed"

# Checked in order: the first that any error matches is the cause.
_CAUSES = {
    "macro-trust": r"(?:Macro|[Pp]lug-?in) .* must be enabled|was changed since a previous approv",
    "package-resolution": r"Could not resolve package dependencies|Missing package product",
    "destination": r"Unable to find a (?:destination|device) matching|Found no destinations"
    r"|Timed out waiting for all destinations|(?:iOS|[a-z]+OS) [\d.]+ is not installed",
    "scheme": r"does not contain a scheme named|is not currently configured for the \w+ action"
    r"|does not have an associated test plan|isn.t a member of the specified test plan",
    "pods": r"sandbox is not in sync with the Podfile\.lock|Target Support Files/Pods-"
    r"|[Ff]ramework (?:not found |')Pods_|CocoaPods could not find|(?:No|Invalid) `Podfile",
    "signing": r"requires a development team|No profiles for|errSecInternalComponent|No Accounts?\b"
    r"|[Pp]rovisioning (?:profile|settings)|No signing certificate|Command CodeSign failed"
    r"|cannot be registered to your development team|Code ?Sign(?:ing)? [Ee]rror"
    r"|No (?:certificate|profile) matching|[Cc]ode signing is required"
    r"|could not be included in profile",
    "locked": r"database is locked",
    "cycle": r"(?m)^Cycle (?:inside|in dependencies)",
    "sanitizer": r"(?m)^\w+Sanitizer: ",
    "test-runner": r"test runner| encountered an error|Early unexpected exit",
}
_CONSEQUENCE = re.compile(
    r"Command \S+ (?:failed|emitted)|Testing cancelled|.*\w command failed|too many errors emitted"
)
_LINK = re.compile(r"[Ll]ink(?:er)? command failed|^ld: |Undefined symbol|duplicate symbol")
_SOURCE_SUFFIX = re.compile(
    r"\.(?:swift|mm?|c|cc|cpp|cxx|h|hpp|metal|storyboard|xib|xcassets|dart)$"
)


@dataclass
class Diagnostic:
    message: str
    file: str | None = None
    line: int | None = None
    column: int | None = None
    source: str | None = None
    target: str | None = None
    notes: list[str] = field(default_factory=list)
    is_runtime: bool = False  # reported by a running program, though it has a place in source

    @property
    def is_consequence(self) -> bool:
        """Whether this only says that something else went wrong."""
        return bool(_CONSEQUENCE.match(self.message))


@dataclass
class FailedTest:
    name: str
    bundle: str | None = None
    file: str | None = None
    line: int | None = None
    message: str | None = None
    crashed: bool | None = None
    issues: int | None = None
    arguments: list[str] = field(default_factory=list)  # of each case that failed


@dataclass
class TestTally:
    passed: int = 0
    skipped: int = 0
    expected_failures: int = 0
    unfinished: int = 0
    failed: int = 0
    failures: list[FailedTest] = field(default_factory=list)
    flaky: list[str] = field(default_factory=list)  # these failed, and passed when retried

    @property
    def ran(self) -> int:
        return self.passed + self.failed + self.expected_failures


@dataclass
class BuildReport:
    succeeded: bool | None = None  # None: the evidence stops short of a result
    banner: str | None = None
    cause: str | None = None
    errors: list[Diagnostic] = field(default_factory=list)
    warnings: list[Diagnostic] = field(default_factory=list)
    unlisted: dict[str, int] = field(default_factory=dict)  # errors and warnings past our limit
    tests: TestTally | None = None
    undefined_symbols: list[str] = field(default_factory=list)
    duplicate_symbols: list[str] = field(default_factory=list)
    architecture: str | None = None
    script_phase: str | None = None
    requested_destination: dict[str, str] = field(default_factory=dict)
    destinations: list[dict[str, str]] = field(default_factory=list)
    device: str | None = None
    output: str | None = None  # what was printed, when the errors alone do not explain a failure
    headline: str | None = None  # the most telling line of that output
    root: str | None = None  # the folder that was built in

    @property
    def is_explained(self) -> bool:
        """Whether a test or an error says more than that some command failed."""
        has_own_error = any(not error.is_consequence for error in self.errors)
        return has_own_error or bool(self.tests and self.tests.failed) or self.cause == "no-tests"

    def conclude(self) -> Self:
        """Set the cause of a failure. A test run in which no test ran counts as a failure."""
        if self.succeeded and self.tests and not self.tests.ran:
            self.succeeded, self.cause = False, "no-tests"
        elif self.succeeded is False:
            self.cause = self._cause()
        return self

    def _cause(self) -> str:
        # A result bundle lists a host that died at launch as a failed test.
        if any(error.message.startswith(HOST_CRASHED) for error in self.errors):
            return "test-runner"
        if self.tests and self.tests.failed:
            return "test"
        if any(error.message.startswith(COMPILER_CRASHED) for error in self.errors):
            return "compiler-crash"
        # A compiler's message quotes the user's own words, which may resemble anything.
        general = "\n".join(e.message for e in self.errors if not _is_in_source(e))
        for cause, pattern in _CAUSES.items():
            if re.search(pattern, general):
                return cause
        if self.script_phase or re.search(r"Command (?:PhaseScriptExecution|/bin/sh) ", general):
            return "script"
        if any(map(_is_in_source, self.errors)) or re.search(r"Command \w*Compile", general):
            return "compile"
        if self.undefined_symbols or self.duplicate_symbols:
            return "link"
        return "link" if any(_LINK.search(e.message) for e in self.errors) else "unknown"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        report = cls(**data)
        report.errors = [Diagnostic(**error) for error in data["errors"]]
        report.warnings = [Diagnostic(**warning) for warning in data["warnings"]]
        if tests := data["tests"]:
            failures = [FailedTest(**failure) for failure in tests["failures"]]
            report.tests = TestTally(**{**tests, "failures": failures})
        return report


def _is_in_source(error: Diagnostic) -> bool:
    file = "" if error.is_runtime else error.file or ""
    return bool(error.line and _SOURCE_SUFFIX.search(file)) and not file.endswith("Package.swift")
