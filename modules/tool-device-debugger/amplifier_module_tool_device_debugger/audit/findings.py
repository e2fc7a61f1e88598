"""From findings to a reply."""

import json
from collections import Counter
from collections.abc import Iterable

from ..core.call import Call
from ..core.details import save_details
from ..core.text import counted
from .contract import AuditReply, Finding


def reply_with(call: Call, findings: Iterable[Finding], examined: str, limit: int) -> AuditReply:
    """Errors come first, and the rules take turns, so that a flood of one hides no other."""
    counts: Counter[str] = Counter()
    ranked = []
    for finding in findings:
        counts[finding.rule] += 1
        ranked.append(((counts[finding.rule], finding.severity), finding))
    chosen = sorted(ranked, key=lambda pair: pair[0])[:limit]
    listed = sorted((finding for _, finding in chosen), key=lambda f: (f.severity, f.rule))
    errors = sum(finding.severity == "error" for _, finding in ranked)
    found = f"{counted(errors, 'error')} and {counted(len(ranked) - errors, 'warning')}"
    reply = AuditReply(
        summary=f"{found if ranked else 'No findings'} in {examined}.",
        findings=listed,
        counts=dict(counts),
    )
    if len(ranked) > limit:
        every = (finding.model_dump(exclude_defaults=True) for _, finding in ranked)
        text = "\n".join(json.dumps(finding, ensure_ascii=False) for finding in every)
        reply.details = save_details(call.store, text)
        reply.left_out = {"findings": f"{len(ranked) - limit} of {len(ranked)} items"}
    return reply
