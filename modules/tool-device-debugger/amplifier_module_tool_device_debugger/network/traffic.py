"""The requests of a window, from the app's proxy or its log, and how complete they are."""

import bisect
import json
from pathlib import Path

from ..capture.capture import Capture
from ..capture.window import CLOCK_SET_BACK, Window
from ..core.errors import DebuggerError
from ..core.files import newer_format, read_record, write_record
from ..core.jobs.control import NoAnswer
from ..core.jobs.job import Job, find_job
from ..core.jobs.meta import known_fields
from ..core.log.format import Kind
from ..core.log.reader import LogReader
from ..core.patterns import Pattern
from ..core.scope import Scope
from ..core.text import counted
from ..crash.models import RuntimeIssue
from ..targets.host.mac_app import is_mac_app
from . import cfnetwork
from .exchange import Exchange, failures_of, lines_of

USE_NETWORK = "Launch with network, which records whole requests. See topic=network."
_LINK_FILE = "proxy.json"
_LINK_VERSION = 1
_ANSWER_S = 20.0
_WITHOUT_PARTS = r'^(?:\{"id"|\[)'


class Traffic:
    """The requests that the system's log shows. Call `refresh` before reading any field."""

    has_urls = False

    def __init__(self, window: Window) -> None:
        self.window = window
        self.exchanges: list[Exchange] = []
        self.gap: str | None = "no request was looked for"  # why one may have gone unseen
        self.remedy: str | None = USE_NETWORK
        self.reach = "requests that CFNetwork had finished"

    def refresh(self, window: Window, scope: Scope) -> None:
        """Bring the requests up to the end of this window."""
        self.window, capture = window, window.capture
        if not (capture.target.traits.labels_log_lines or is_mac_app(capture.app)):
            self.gap = "a host program's requests are seen only with network"
            return
        cue = Pattern(cfnetwork.CUE)
        with capture.job.log(scope) as log:
            self.exchanges = cfnetwork.exchanges_in(window.lines(log, cue))
            has_any = self.exchanges or any(log.lines(0, window.since, cue))
            unproven = "the log shows no request of this app, which may not use URLSession"
            self.gap = window.gap(log) or (None if has_any else unproven)

    @property
    def lines(self) -> list[str]:
        return lines_of(self.exchanges, self.window.capture.redact)

    @property
    def issues(self) -> list[RuntimeIssue]:
        return failures_of(self.exchanges, self.window.capture.redact)

    @property
    def warnings(self) -> list[str]:
        return []


class ProxiedTraffic(Traffic):
    """The requests that came through the proxy. `with_parts` also reads headers and bodies."""

    has_urls = True

    def __init__(self, window: Window, job_id: str | None, with_parts: bool) -> None:
        from ..tools.mitmproxy.supervisor import ProxyFacts

        super().__init__(window)
        self.facts = ProxyFacts()
        self.outage: str | None = None  # why the app has no proxy any more
        self._job_id = job_id
        self._pattern = None if with_parts else Pattern(_WITHOUT_PARTS)
        self._by_id: dict[int, Exchange] = {}
        self._cursor: int | None = None
        self._has_hole = False

    def refresh(self, window: Window, scope: Scope) -> None:
        self.window, scope = window, scope.renewed(_ANSWER_S)
        try:
            job = find_job(window.capture.job.store, self._job_id or "p0")
            self.outage = self._synced(job, scope)
            with job.log(scope) as log:
                self._read(log)
        except DebuggerError as error:
            if error.code != "not_found":
                raise
            self.outage = "the proxy's record is missing or damaged"
        self.reach = self.facts.reach
        self.gap, self.remedy = self._gap()

    @property
    def issues(self) -> list[RuntimeIssue]:
        hosts = [host for at, host in self.facts.refusals if at >= self.window.opened_at]
        return super().issues + [
            RuntimeIssue(kind="request", message=_refusal(host), count=hosts.count(host))
            for host in dict.fromkeys(hosts)
        ]

    @property
    def warnings(self) -> list[str]:
        unused = [
            f"Stub {number} ({stub}) has matched no request since the launch."
            for number, stub in enumerate(self.facts.stubs, 1)
            if number not in self.facts.stubs_hit
        ]
        more = [f"Nor have {len(unused) - 5} more stubs."] if unused[5:] else []
        return unused[:5] + more

    @property
    def stubbed(self) -> int:
        return sum(bool(each.stubbed) for each in self.exchanges)

    @property
    def stand_ins(self) -> str | None:
        """A clause on what answered in place of the real server, if anything was set to."""
        count, used = self.stubbed, " and ".join(self.facts.stand_ins)
        verb = "were" if used == "stubs" or " and " in used else "was"
        tally = f"{counted(count, 'request')} stubbed"
        if self.facts.stubs_hit and not count:
            tally = "for earlier requests"
        return f"{used} {verb} used ({tally})" if used else None

    def _synced(self, job: Job, scope: Scope) -> str | None:
        from ..tools.mitmproxy.supervisor import FORMAT, ProxyFacts

        is_complete = False
        try:
            is_complete = job.meta().state != "ended" and job.ask(scope, "sync")["is_complete"]
        except NoAnswer:
            job.wait(scope)
        meta = job.meta() if is_complete else job.wait(scope.within(1))
        self.facts = ProxyFacts.of(meta)
        if self.facts.format > FORMAT:
            raise newer_format(job.log_path)
        if is_complete or (meta.result or {}).get("is_complete"):
            return None
        if meta.state != "ended":
            return "the proxy does not answer"
        return "the proxy was stopped" if meta.result else "the proxy died"

    def _read(self, log: LogReader) -> None:
        opened_at, count = self.window.opened_at, log.count
        if self._cursor is None:  # a line is never stored before its request has started

            def time_of(cursor: int) -> float:
                return next((batch.time for _, batch in log.batches(cursor, cursor + 1)), 0.0)

            self._cursor = bisect.bisect_left(range(count), opened_at, key=time_of)
        self._has_hole |= not log.is_intact(self._cursor, count)
        for line in log.lines(self._cursor, count, self._pattern):
            self._has_hole |= line.kind is Kind.GAP
            try:
                fields = {} if line.kind.is_marker else json.loads(line.text)
            except ValueError:
                self._has_hole = True
                continue
            number: int = fields.get("id") or fields.get("part", 0)
            if fields.get("started", -1) >= opened_at:
                self._by_id[number] = Exchange(number)
            if exchange := self._by_id.get(number):
                vars(exchange).update(known_fields(Exchange, fields))
        self._cursor, self.exchanges = count, list(self._by_id.values())

    def _gap(self) -> tuple[str | None, str | None]:
        facts, capture = self.facts, self.window.capture
        if reason := self.outage or facts.trouble:
            return reason, None
        if self._has_hole:
            return "the record of requests has a gap", None
        if self.window.was_clock_set_back:
            return CLOCK_SET_BACK, None
        if capture.status not in ("running", "exited"):
            return capture.describe(), None
        if facts.refusals:
            remedy = "The app pins certificates or has its own trust store. Use upstream and env."
            return _refusal(facts.refusals[-1][1]), remedy
        if not facts.has_requests:
            return (
                "no request of this app has come through the proxy, so it may go round it",
                "Check that the app makes a request, and reads the proxy variables or the one "
                "named in env. See topic=network.",
            )
        return None, None


def traffic_of(window: Window, with_parts: bool = False) -> Traffic:
    file = _link_file(window.capture)
    if not file.exists():
        return Traffic(window)
    return ProxiedTraffic(window, (read_record(file, _LINK_VERSION) or {}).get("job"), with_parts)


def caused_in(window: Window, scope: Scope) -> tuple[list[str], list[RuntimeIssue]]:
    """Return the requests that an action caused, a line each, and the failed ones as issues."""
    traffic = traffic_of(window)
    traffic.refresh(window, scope.renewed(_ANSWER_S))
    return traffic.lines, traffic.issues


def link(capture: Capture, proxy: Job) -> None:
    """Record which proxy has this capture's requests."""
    write_record(_link_file(capture), _LINK_VERSION, {"job": proxy.id})


def _link_file(capture: Capture) -> Path:
    return capture.job.folder / _LINK_FILE


def _refusal(host: str) -> str:
    return f"the app's TLS handshake with the proxy failed, for {host}"
