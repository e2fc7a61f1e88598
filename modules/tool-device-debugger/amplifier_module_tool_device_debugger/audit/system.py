"""The findings of Apple's own audit, where the target has one."""

from ..core.call import Call
from ..core.text import one_line
from ..targets.abilities.system_audit import SystemAudit, SystemIssue
from ..targets.target import Target
from ..targets.tiers import implementation
from .contract import Finding

_MEANINGS = {
    "contrast": "has too little contrast",
    "hit_region": "is too small to tap",
    "sufficient_element_description": "has no useful description",
    "element_detection": "looks like content that VoiceOver cannot reach",
    "dynamic_text": "does not follow Dynamic Type",
    "text_clipped": "may be clipped at larger text sizes",
}


def system_findings(call: Call, target: Target) -> list[Finding] | None:
    """None where there is no such audit."""
    audit = implementation(target.tier, SystemAudit)
    if audit is None:
        return None
    with call.turn(target.id):
        return list(map(_finding, audit(call, target).issues()))


def _finding(issue: SystemIssue) -> Finding:
    where = "An element"
    if issue.frame:
        where = "The element at ({:g}, {:g}), {:g}x{:g} pt,".format(*issue.frame)
    meaning = _MEANINGS.get(issue.kind, "fails one of Apple's checks")
    message = f"{where} {meaning}. {one_line(issue.remark)}".rstrip()
    return Finding(rule=f"apple_{issue.kind}", severity="warning", message=message)
