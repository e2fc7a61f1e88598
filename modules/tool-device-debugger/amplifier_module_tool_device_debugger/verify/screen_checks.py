"""Judging `visible` and `not_visible`, and keeping the screen as evidence."""

from collections.abc import Sequence

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.scope import Scope
from ..targets.abilities.screen import Screen
from ..targets.target import Tier
from ..targets.tiers import cannot, implementation
from .checks import unobserved
from .contract import Check, Expectation, Verdict, VerifyReply

_POLL_S = 0.2
_OUTLINE_SHARE = 3


def require_screen(tier: Tier, expectations: Sequence[Expectation]) -> None:
    if any(e.selector for e in expectations) and not implementation(tier, Screen):
        raise cannot(tier, Screen)


def judge_screen(
    call: Call, expectations: Sequence[Expectation], target: str | None, patience: Scope
) -> list[Check]:
    """One check for each expectation on the screen. They must all hold in the same look."""
    on_screen = [expectation for expectation in expectations if expectation.selector]
    if not on_screen:
        return []
    from ..ui.sighting import sight
    from ..ui.viewing import Viewer

    checks: list[Check] = []
    try:
        viewer = Viewer.of(call, target)
        for _ in patience.polls(_POLL_S):
            scene, checks = viewer.look(), []
            for expectation in on_screen:
                assert expectation.selector
                seen = sight(viewer, scene, expectation.selector)
                status: Verdict = "passed" if seen.element else "failed"
                if expectation.not_visible:
                    status = "failed" if seen.element else "inconclusive"
                    status = "passed" if seen.is_gone else status
                checks.append(Check(expect=expectation.given(), status=status, detail=seen.detail))
            if all(check.status == "passed" for check in checks) or viewer.death():
                break
    except DebuggerError as error:
        call.scope.check_cancelled()
        why = f"the screen could not be read: {error.message.removesuffix('.')}"
        return [unobserved(expectation, why) for expectation in on_screen]
    return checks


def add_screen(call: Call, target: str | None, reply: VerifyReply) -> None:
    """The outline and a screenshot, where the target has them. Each can fail without the other."""
    if target == "host":
        return
    where = {"target": target, "timeout_s": 20}
    size = max(500, call.max_bytes // _OUTLINE_SHARE)
    reply.outline = call.invoke({"operation": "ui_dump", **where, "max_bytes": size}).get("outline")
    shot = call.invoke({"operation": "screenshot", **where})
    reply.screenshot = shot.get("path") if shot["ok"] else None
