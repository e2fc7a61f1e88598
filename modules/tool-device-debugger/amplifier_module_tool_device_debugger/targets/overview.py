"""The list of targets, as a reply."""

from collections import Counter

from ..core.call import Call
from ..core.text import counted
from .choice import fold
from .contract import ListTargets, TargetRow, TargetsReply
from .target import Target
from .tiers import all_tiers, list_tiers


def overview(call: Call, request: ListTargets) -> TargetsReply:
    listed, failures = list_tiers(call, all_tiers())
    words = fold(request.query or "").split()
    # Unusable targets are noise, unless one is asked for.
    found = [t for t in listed if all(w in _text(t) for w in words) and (words or not t.problem)]
    found.sort(key=lambda target: (bool(target.problem), not target.is_running))
    shown = found[: request.limit]
    tiers = ", ".join(f"{count} {tier}" for tier, count in Counter(t.tier for t in found).items())
    summary = counted(len(found), "target") + (f" ({tiers})" if found else " match")
    if len(shown) < len(found):
        summary += f"; showing {len(shown)}, so narrow with query or raise limit"
    if not words and len(found) < len(listed):
        summary += f"; {len(listed) - len(found)} more cannot be used, and a query shows why"
    return TargetsReply(
        summary=summary + ".",
        targets=[
            TargetRow(id=t.id, name=t.name, tier=t.tier, os=t.os, state=t.state, problem=t.problem)
            for t in shown
        ],
        total=len(found),
        warnings=[f"{failure.message} {failure.hint}" for failure in failures],
    )


def _text(target: Target) -> str:
    parts = (target.id, target.name, target.tier, target.os, target.state, *target.aliases)
    return fold(" ".join(parts))
