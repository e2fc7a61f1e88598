"""The lines that XCTest and Swift Testing print, serially or in parallel."""

import re
from collections import Counter

from .build_report import FailedTest, TestTally

_MAX_FAILURES = 10_000
_MAX_REMEMBERED = 50_000
_MAX_MESSAGE_CHARS = 4000
_MAX_ARGUMENTS = 5
_CASE = re.compile(
    r"Test [Cc]ase '(?P<name>.{1,1000}?)' (?P<event>started|passed|failed|skipped|exceeded)\b"
)
_OBJC_NAME = re.compile(r"[-+]\[(?:(?P<bundle>[^ .]+)\.)?(?P<suite>\S+) (?P<test>[^\]]+)\]")
_ASSERTION = re.compile(
    r"(?P<file>.{1,1024}?):(?P<line>\d{1,9}): error: "
    r"(?P<name>[-+]\[.{1,1000}?\]|\w+\.\w+) : (?P<message>.*)"
)
# The mark before "Test" depends on the terminal: a tick, a cross, or an SF Symbol.
_SWIFT_EVENT = re.compile(
    r"[^\w\s]{1,3} +(?P<kind>Test|Suite) (?P<name>\".*?\"|[^\s(]+(?:\(\S*\))?)"
    r"(?: with \d+ test(?: case)?s?(?: in \d+ suites?)?)? "
    r"(?P<event>started|passed|failed|skipped|recorded an issue)"
    r"(?P<rest>.*)"
)
_ISSUE = re.compile(
    r" at (?P<file>(?:(?! at )[^:]){1,300}?):(?P<line>\d{1,9}):\d+: (?P<message>.*)"
)
_ARGUMENTS = re.compile(r" with \d+ arguments? (.+)")
_COMMENT_MARKS = ("↳", "\U00100135", "±", "\U0010017a")
# XCTest marks no end to a message. It ends where the runner, or a logger, prints a line.
_AFTER_MESSAGE = re.compile(
    r"t = +[\d.na]+s |\d{4}-\d\d-\d\d |\*\* |Test(?:ing)? |Failing tests|Executed \d|Restarting "
    r"|\W{1,3} +(?:Test|Suite) |.*(?:error|warning): |={10}|\[\w+\] |\*\*\* "
    r"|\S+\[\d+:\w+\] |.*(?:Fatal error|(?:Precondition|Assertion) failed|Test [Cc]ase ')"
)
_FATAL = re.compile(
    r"(?:(?P<file>[^:]+):(?P<line>\d{1,9}): )?"
    r"(?P<message>(?:Fatal error|Precondition failed|Assertion failed).*)"
)
_EXCEPTION = "*** Terminating app due to uncaught exception"
_RESTART = re.compile(r"Restarting after unexpected exit.*?(?: in (?P<name>\S+?))?; summary")


def plain_name(name: str) -> str:
    """`-[Module.Suite test]`, `Suite/test()` and `Suite.test()` are all `Suite.test`."""
    if objc := _OBJC_NAME.fullmatch(name):
        return f"{objc['suite']}.{objc['test']}"
    return name if name.startswith('"') else name.replace("/", ".").removesuffix("()")


class TestingLog:
    def __init__(self) -> None:
        self.has_begun = False
        self.has_failed_run = False  # a total says so, whether or not the tests were named
        self.passed_lines = 0
        self._passed: set[int] = set()  # hashes, which keeps a huge log small
        self._skipped: set[int] = set()
        self._overflow: Counter[str] = Counter()  # past _MAX_REMEMBERED; may count repeats
        self._failed: dict[str, FailedTest] = {}
        self._recovered: set[str] = set()
        self._running: list[str] = []
        self._suite: str | None = None
        self._fatal: FailedTest | None = None
        self.is_retrying = False  # xcodebuild was told to run failed tests again
        self.open_message: FailedTest | None = None  # its message may go on in the next line
        self._is_message_marked = False  # Swift Testing marks or indents a message's later lines

    def read(self, line: str) -> bool:
        """Read a line, and return whether the test runner printed it."""
        if "Test " in line and (found := _CASE.search(line)):
            self._case(found["name"], found["event"])
        elif not line[0].isascii() and (found := _SWIFT_EVENT.match(line)):
            self._swift_event(found)
        elif ": error: " in line and (found := _ASSERTION.match(line)):
            failure = self._failure(plain_name(found["name"]))
            self.open_message = None if failure.issues else failure
            self._is_message_marked = False
            self._issue(failure, found)
        elif line.startswith(("Test Suite '", "Test suite '", "Testing started")):
            self.has_begun = True
            self.has_failed_run |= "' failed " in line
        elif found := _RESTART.match(line):
            self._crash(found["name"])
        elif self._running and (found := _FATAL.match(line)):
            if self._fatal is None:  # the log repeats it with a prefix
                self._issue(fatal := FailedTest(""), found)
                self._fatal = fatal
        elif self._running and _EXCEPTION in line:
            self._fatal = FailedTest("", message=line[line.index(_EXCEPTION) + 4 :])
        else:
            return False
        return True

    def continues(self, line: str) -> bool:
        """Add a line to the open message, if it belongs there. Returns whether it did."""
        test, text = self.open_message, line.strip()
        assert test
        if text.startswith(_COMMENT_MARKS):
            more = f": {text[1:].strip()}"
        elif _AFTER_MESSAGE.match(text[:2000]) or (self._is_message_marked and line[0] != " "):
            self.open_message = None
            return False
        else:
            more = f"\n{text}"
        test.message = f"{test.message or ''}{more}"[:_MAX_MESSAGE_CHARS]
        return True

    def record(self, event: str, test: FailedTest) -> None:
        """Record a result from a formatter, which prints most tests without their suites."""
        name = plain_name(test.name)
        self._event(name, event, hash((name, self.passed_lines, len(self._skipped))))
        if event == "failed" and (failure := self._failure(name)).message is None:
            failure.file, failure.line, failure.message = test.file, test.line, test.message
        for arguments in test.arguments:
            _add_arguments(self._failure(name), arguments)

    @property
    def is_inside_test(self) -> bool:
        return bool(self._running)

    @property
    def running(self) -> str | None:
        """The test under way, if there is just one."""
        return self._running[0] if len(self._running) == 1 else None

    def end_run(self) -> None:
        """End the run, and record a crash in its last test, which no restart line reports."""
        if self._fatal:
            self._crash(None)
        self._running.clear()

    def end_in_crash(self) -> FailedTest:
        """End a run whose process is known to have ended early. Returns the test to blame."""
        return self._crash(None if self._running else "(outside any test)") or FailedTest("")

    def names_a_failure(self, text: str) -> bool:
        return any(f"{name.rpartition('.')[2]}(" in text for name in self._failed)

    def tally(self, listed: list[str], has_succeeded: bool) -> TestTally:
        """Count the results. `listed` is "Failing tests:": full names, but it can miss a crash."""
        unmatched = []
        for name in dict.fromkeys(map(plain_name, listed)):
            known = (k for k in self._failed if f".{name}".endswith(f".{k}"))
            if key := name if name in self._failed else next(known, None):
                self._failed[key].name = name
            else:
                unmatched.append(name)
        # A test with a display name is printed by that, and listed by its function.
        titled = sum(name.startswith('"') for name in self._failed)
        for name in unmatched if len(unmatched) > titled else []:
            self._failure(name)
        retried = self._recovered if has_succeeded else self._passed_on_retry(listed)
        failures = [test for name, test in self._failed.items() if name not in retried]
        still_failing = {hash(name) for name in self._failed.keys() - retried}
        return TestTally(
            passed=len(self._passed - still_failing) + self._overflow["passed"],
            skipped=len(self._skipped) + self._overflow["skipped"],
            failed=len(failures),
            failures=failures,
            flaky=[test.name for name, test in self._failed.items() if name in retried],
        )

    def _passed_on_retry(self, listed: list[str]) -> set[str]:
        """Find the tests that a failed run does not blame. Mere repetition forgives no failure."""
        if not listed and not self.is_retrying:
            return set()
        blamed = {name.rpartition(".")[2] for name in map(plain_name, listed)}
        full_names = set(map(plain_name, listed))
        return {
            name
            for name in self._recovered
            if self._failed[name].name not in full_names
            and not self._failed[name].crashed
            # Without a suite, the test that passed may be another of the same name.
            and ("." in name or (bool(listed) and name not in blamed))
            and not name.startswith('"')
        }

    def _case(self, printed: str, event: str) -> None:
        name = plain_name(printed)
        self._running.clear()
        # Two bundles may each have a suite of the same name.
        self._event(name, event, hash(name if name in self._failed else printed))
        if name in self._failed and (objc := _OBJC_NAME.fullmatch(printed)):
            self._failed[name].bundle = objc["bundle"]

    def _swift_event(self, found: re.Match[str]) -> None:
        name, event = plain_name(found["name"]), found["event"]
        self.has_begun = True
        if found["kind"] == "Suite":
            self._suite = name if event == "started" and not name.startswith('"') else None
        elif event == "recorded an issue":
            failure = self._failure(name)
            self.open_message = None if failure.issues else failure
            self._is_message_marked = True
            self._issue(failure, issue := _ISSUE.search(found["rest"]))
            if given := _ARGUMENTS.match(found["rest"][: issue.start() if issue else None]):
                _add_arguments(failure, given[1])
        elif found["name"] == "run":
            self.end_run()
        else:
            # Printed without its suite, so equal names may be different tests.
            self._event(name, event, hash((name, self.passed_lines, len(self._skipped))))

    def _event(self, name: str, event: str, identity: int) -> None:
        self.has_begun = True
        if event == "started":
            self._running = [*self._running[-200:], name]
            self._fatal = None
            return
        if name in self._running:
            self._running.remove(name)
        if event == "passed":
            self.passed_lines += 1
            self._count(self._passed, event, identity)
            if name in self._failed:
                self._recovered.add(name)
        elif event == "skipped":
            self._count(self._skipped, event, identity)
        else:
            self._failure(name)
            if self.is_retrying:
                self._recovered.discard(name)

    def _count(self, seen: set[int], event: str, identity: int) -> None:
        if len(seen) < _MAX_REMEMBERED:
            seen.add(identity)
        elif identity not in seen:
            self._overflow[event] += 1

    def _crash(self, named: str | None) -> FailedTest | None:
        failure = None
        # With several tests under way, the log does not say which of them crashed.
        name = plain_name(named) if named else self.running
        if name or self._running:
            failure = self._failure(name or f"one of: {', '.join(self._running[-5:])}")
            failure.crashed = True
            if name and self._suite and "." not in name and not name.startswith('"'):
                failure.name = f"{self._suite}.{name}"
            if fatal := self._fatal:
                failure.file, failure.line, failure.message = fatal.file, fatal.line, fatal.message
        self._running.clear()
        self._fatal = None
        return failure

    def _failure(self, name: str) -> FailedTest:
        if len(self._failed) >= _MAX_FAILURES and name not in self._failed:
            return FailedTest(name)
        return self._failed.setdefault(name, FailedTest(name))

    @staticmethod
    def _issue(failure: FailedTest, found: re.Match[str] | None) -> None:
        failure.issues = (failure.issues or 0) + 1
        if found and failure.message is None:
            failure.message = found["message"][:_MAX_MESSAGE_CHARS]
            if found["file"] and found["file"] != "<unknown>":
                failure.file, failure.line = found["file"], int(found["line"])


def _add_arguments(failure: FailedTest, arguments: str) -> None:
    if len(failure.arguments) < _MAX_ARGUMENTS and arguments[:300] not in failure.arguments:
        failure.arguments.append(arguments[:300])
