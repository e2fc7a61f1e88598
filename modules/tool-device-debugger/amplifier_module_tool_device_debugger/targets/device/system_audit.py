"""Apple's accessibility audit, which every phone can run on itself."""

import re
from typing import Any

from ...core.text import snake_case
from ..abilities.system_audit import SystemAudit, SystemIssue
from .worker import worker_for

_AUDIT_S = 120.0
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")


class DeviceSystemAudit(SystemAudit):
    def issues(self) -> list[SystemIssue]:
        worker = worker_for(self.call, self.target)
        return list(map(_issue, worker.ask("audit", "running Apple's audit", _AUDIT_S)))


def _issue(said: dict[str, Any]) -> SystemIssue:
    kind = said["issue_classification"]
    frame = tuple(map(float, _NUMBER.findall(str(said["element_rect_value"]))))  # {{x, y}, {w, h}}
    remarks = (said["ml_generated_description"], said["long_description_extra_info"])
    return SystemIssue(
        kind=snake_case(kind.removeprefix("testType"))
        if isinstance(kind, str)
        else f"issue_{kind}",
        frame=frame if len(frame) == 4 else None,
        remark=" ".join(remark for remark in remarks if isinstance(remark, str)),
    )
