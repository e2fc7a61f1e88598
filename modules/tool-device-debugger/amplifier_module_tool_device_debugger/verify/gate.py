"""Whether the changed sources have a verdict behind them. It only reads, and never builds.

Hooks import this module, so it must not import pydantic.
"""

import contextlib
import functools
import heapq
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from ..build.base import find_base
from ..build.sources import Sources, commit_changes, differences, fingerprint, is_code, source_names
from ..build.verdicts import VerdictRecord, recorded_verdicts
from ..core.errors import DebuggerError
from ..core.scope import Scope
from ..core.store import Store, short_hash
from ..core.text import counted, one_line
from ..tools.git import Changes

_SHOWN = 5
_VERIFY = "Call verify, with an expect that shows the change, or restart to repeat the last one."
_FIX = "Fix the code, then call restart. Do not weaken the check."
_ADD_CHECK = "Call verify with an expect that could fail."


@dataclass(frozen=True)
class GateRuling:
    reason: str  # one sentence
    hint: str = ""  # the next step, if the sources are not verified
    files: list[str] = field(default_factory=list)  # those not verified, from the project's root
    verdict: VerdictRecord | None = None  # the one that decided it
    warnings: list[str] = field(default_factory=list)
    state: str = ""  # of a refusal: it changes when those files do, or the reason

    @property
    def is_ok(self) -> bool:
        return not self.hint


class Gate:
    """A project's sources as they are now, and the verdicts that were recorded for them."""

    def __init__(self, scope: Scope, store: Store, root: Path) -> None:
        self._scope, self._store, self._root = scope, store, root
        self.now = fingerprint(scope, store, root)
        self._verdicts: list[VerdictRecord] = []  # newest first

    def since_base(self, named: str | None) -> GateRuling:
        """Rule on the changes since a commit, which is chosen as for `prove`."""
        try:
            base = find_base(self._scope, self.now, named)
        except DebuggerError as error:
            if error.code not in ("unsupported", "not_ready"):
                raise
            # With no git, or halfway through a merge, nothing says what has changed.
            # A verdict on these very sources still settles it.
            ruling = self.since(Sources(self.now.top), "the start")
            if not ruling.is_ok and (named or self.now.commit):
                raise
            return ruling
        ruling = self._rule(base.changed, base.label)
        if base.changed or named:
            return ruling
        advice = "Commits were not looked at. To include them, pass base: the last commit before."
        return replace(ruling, warnings=[advice])

    def since(self, start: Sources, label: str) -> GateRuling:
        """Rule on the changes since a fingerprint was taken. `label` names that moment."""
        return self._rule(differences(self._scope, start, self.now), label)

    def _rule(self, changed: list[str], label: str) -> GateRuling:
        records = self._verdicts = list(self._records(changed)) if changed else []
        changed = self._without_data(changed, records)
        if not changed:
            return GateRuling(f"No source has changed since {label}.")
        weak: VerdictRecord | None = None
        current = (record for record in records if self._edits_after(record) == [])
        for record in current:
            if record.verdict == "failed":
                cause = f"the last verdict on them failed: {_quoted(record)}"
                return self._refusal(changed, cause, _FIX, record)
            if record.verdict == "passed" and record.has_real_check:
                reason = f"A passed verdict covers the sources as they are: {_quoted(record)}."
                return GateRuling(reason, verdict=record, warnings=_overruled(record, current))
            weak = weak or record
        if weak and weak.verdict == "passed":
            return self._refusal(changed, "the last pass checked nothing", _ADD_CHECK, weak)
        if weak:
            cause = f"the last verdict on them was inconclusive: {_quoted(weak)}"
            return self._refusal(changed, cause, _VERIFY, weak)
        return self._uncovered(changed, records)

    def _uncovered(self, changed: list[str], records: list[VerdictRecord]) -> GateRuling:
        """Explain why no verdict is about today's sources."""
        if records and (doubt := records[0].sources.doubt):
            cause = f"the last verdict covers no sources, as {one_line(doubt)}"
            return self._refusal(changed, cause, "Call verify so that it builds and launches.")
        passed = next((r for r in records if r.verdict == "passed" and r.has_real_check), None)
        edits = set(self._edits_after(passed) or ()) if passed else set()
        if later := [name for name in changed if name in edits]:
            return self._refusal(later, "they changed after the last passed verdict", _VERIFY)
        return self._refusal(changed, "no verdict covers the sources as they are", _VERIFY)

    def _refusal(
        self, names: list[str], cause: str, hint: str, record: VerdictRecord | None = None
    ) -> GateRuling:
        is_top = self.now.top == str(self._root)
        files = names if is_top else [os.path.relpath(self.now.path(n), self._root) for n in names]
        shown = one_line(", ".join(files[:_SHOWN]), 300) + (", ..." if files[_SHOWN:] else "")
        reason = f"{counted(len(files), 'source')} not verified ({shown}): {cause}."
        state = short_hash(repr([reason, names, *map(self.now.files.get, names)]))
        return GateRuling(reason, hint, files, record, state=state)

    def _records(self, changed: list[str]) -> Iterator[VerdictRecord]:
        """Yield the verdicts of the project, and of projects in its folders, newest first."""
        folders = {self.now.path(folder) for folder in {n.rpartition("/")[0] for n in changed}}
        near = chain(folders, *(folder.parents for folder in folders), self._root.iterdir())
        roots = {self._root, *(folder for folder in near if folder.is_relative_to(self._root))}
        each = [recorded_verdicts(self._store, root) for root in sorted(roots)]
        merged = heapq.merge(*each, key=lambda record: -record.time)
        # The old side of a proof ran in another working tree.
        return (record for record in merged if record.sources.top == self.now.top)

    def _edits_after(self, record: VerdictRecord) -> list[str] | None:
        """Name what changed since a verdict's app started, or return None if that is unknown."""
        with contextlib.suppress(DebuggerError):
            known = self._changes if record.sources.commit != self.now.commit else None
            changed = differences(self._scope, record.sources, self.now, known)
            return self._without_data(changed, [record])
        self._scope.check("comparing the sources")
        return None

    def _without_data(self, names: list[str], records: list[VerdictRecord]) -> list[str]:
        """Leave out the data that apps wrote. A committed file is data only until it is edited."""
        writers = {name: record for record in reversed(records) for name in record.written}

        def is_data(name: str) -> bool:
            if name not in writers or is_code(name):
                return False
            is_as_left = writers[name].sources.files.get(name, "?") == self.now.files.get(name)
            return is_as_left or name not in self._committed

        return [name for name in names if not is_data(name)]

    @functools.cached_property
    def _changes(self) -> dict[str, Changes]:
        return commit_changes(self._scope, (each.sources for each in self._verdicts), self.now)

    @functools.cached_property
    def _committed(self) -> set[str]:
        return set(source_names(self._scope, Sources(self.now.top, self.now.commit)))


def _quoted(record: VerdictRecord) -> str:
    return one_line(record.summary).rstrip(".")


def _overruled(passed: VerdictRecord, earlier: Iterator[VerdictRecord]) -> list[str]:
    """Mention an earlier failure on the same sources, which no edit can have fixed."""
    failed = next((record for record in earlier if record.verdict == "failed"), None)
    if failed is None:
        return []
    which = "The same check" if failed.check == passed.check else "Another check"
    return [f"{which} failed earlier on these sources: {_quoted(failed)}."]
