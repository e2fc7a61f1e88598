"""The reports that a runtime prints during a test run: a crash of the host app, a sanitizer's.

The console's readers recognise them. This keeps the few stretches of a log that may hold one, and
gives each report to the test that it ended, or else to the run.
"""

import re

from ..console.model import RuntimeReport, Severity
from ..console.reader import CUES, reports_in
from .build_report import HOST_CRASHED, BuildReport, Diagnostic
from .test_log import plain_name

_STRETCH_ROWS = 120
_ROW_CHARS = 1000
_MAX_STRETCHES = 40
_CUE = re.compile(CUES)
_DIED_EARLY = re.compile(r"Early unexpected exit|before (?:starting test|establishing connection)")


class RuntimeReports:
    def __init__(self) -> None:
        self.is_reading = False
        self._stretches: list[list[tuple[str, str | None]]] = []  # each row, and its test

    def watch(self, row: str, test: str | None) -> None:
        """Begin a stretch at this row if a report may begin here."""
        if not self.is_reading and _CUE.search(row[:_ROW_CHARS]):
            if len(self._stretches) == _MAX_STRETCHES:  # the first and the last matter most
                del self._stretches[_MAX_STRETCHES // 2]
            self._stretches.append([])
            self.read(row, test)

    def read(self, row: str, test: str | None) -> None:
        self._stretches[-1].append((row[:_ROW_CHARS], test))
        self.is_reading = len(self._stretches[-1]) < _STRETCH_ROWS

    def add_to(self, report: BuildReport) -> None:
        """Name the reports that explain a test run's failure. Elsewhere they are warnings."""
        if not report.tests:
            return
        crashed = {plain_name(test.name): test for test in report.tests.failures if test.crashed}
        has_host_died = any(_DIED_EARLY.search(error.message) for error in report.errors)
        added: dict[tuple[object, ...], Diagnostic] = {}
        for stretch in self._stretches:
            for seen in reports_in(row for row, _ in stretch):
                found, name = _diagnostic(seen), stretch[seen.position][1]
                is_fatal = seen.may_end_process and seen.severity > Severity.WARNING
                if is_fatal and (test := crashed.get(name or "")):
                    if not test.message or seen.kind == "sanitizer":
                        test.message, test.file, test.line = found.message, found.file, found.line
                    continue
                if seen.kind == "sanitizer":
                    found.notes = [f"It was reported during {name}."] if name else []
                elif is_fatal and has_host_died and not name:
                    if added and found.message.startswith("terminating "):
                        continue  # the C++ runtime's echo of the exception before it
                    found.message = f"{HOST_CRASHED}: {found.message}"
                else:
                    continue
                added.setdefault((found.file, found.line, found.message), found)
        (report.errors if report.succeeded is False else report.warnings)[:0] = added.values()


def _diagnostic(seen: RuntimeReport) -> Diagnostic:
    frame = next((frame for frame in seen.own_frames if frame.file), None)
    file, line = (frame.file, frame.line) if frame else (None, None)
    return Diagnostic(seen.message, file, line, is_runtime=True)
