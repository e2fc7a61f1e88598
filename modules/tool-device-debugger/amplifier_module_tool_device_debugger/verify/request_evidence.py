"""Evidence of the HTTP requests that the app made in the window."""

from typing import TYPE_CHECKING

from ..core.scope import Scope
from .evidence import Evidence, Observation
from .issue_evidence import IssueEvidence
from .models import VerifyReply
from .verdict import Findings, Reason

if TYPE_CHECKING:  # a plain launch imports this module, and needs none of that
    from ..network.traffic import Traffic


class RequestEvidence(Evidence):
    def __init__(self, seen: Observation) -> None:
        super().__init__(seen)
        self.traffic: Traffic | None = None  # as of the last `look`

    @property
    def gap(self) -> str | None:
        return self.traffic.gap if self.traffic else "no capture is running"

    def look(self) -> None:
        from ..network.traffic import traffic_of

        seen = self.seen
        if seen.window:
            with_parts = any(each.reads_request_body for each in seen.expectations)
            self.traffic = self.traffic or traffic_of(seen.window, with_parts)
            self.traffic.refresh(seen.window, seen.call.scope)

    def settle(self, patience: Scope) -> None:
        self.look()
        for issue in self.traffic.issues if self.traffic else ():
            self.seen.source(IssueEvidence).add(issue)

    def report(self, found: Findings, reply: VerifyReply) -> None:
        from ..network.traffic import ProxiedTraffic

        traffic = self.traffic
        if traffic is None:
            return
        reply.requests = traffic.lines
        if not isinstance(traffic, ProxiedTraffic):
            return
        found.conditions += filter(None, [traffic.stand_ins])
        reply.stubbed = traffic.stubbed or None
        if traffic.outage:
            found.doubts.append(Reason(traffic.outage))
        if found.is_bare_step:  # the call that takes the step has the same requests
            return
        reply.warnings += [] if self.seen.call.caller.is_step else traffic.warnings
        if miss := next((each for each in traffic.exchanges if each.is_miss), None):
            hint = "Record the HAR again, or add a stub for that request."
            text = miss.describe(self.seen.log.redact, timed=False)
            found.faults.append(Reason(f"the replay could not answer {text}", hint))
