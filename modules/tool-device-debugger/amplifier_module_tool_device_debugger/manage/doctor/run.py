"""Running every check. A check that raises is reported as failed, and the call succeeds."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from ...core.call import Call
from ...core.errors import as_debugger_error
from ...targets.target import Tier
from ...targets.tiers import all_tiers
from ..models import DoctorReply, HealthCheck
from .basics import check_basics, check_debugger, check_host, check_ui_drivers, check_wda, failure
from .network import check_proxy
from .phones import check_phones, check_signing
from .react_native import check_react_native
from .xcode import check_xcode, check_xcode_project

_Checker = Callable[[Call], Iterator[HealthCheck]]
# Each check, with the tier that is not ready if it fails. None means every tier.
_CHECKS: list[tuple[Tier | None, _Checker]] = [
    (None, check_basics),
    ("host", check_debugger),
    ("host", check_host),
    ("host", check_proxy),
    ("simulator", check_ui_drivers),
    ("simulator", check_xcode),
    ("simulator", check_react_native),
    ("simulator", check_xcode_project),
    ("device", check_phones),
    ("device", check_signing),
    ("device", check_wda),
]
_WORST_FIRST = ("fail", "warn", "ok")


def examine(call: Call) -> DoctorReply:
    with ThreadPoolExecutor() as pool:
        findings = [c for batch in pool.map(lambda row: _run(call, *row), _CHECKS) for c in batch]
    call.scope.check_cancelled()
    order = [None, *all_tiers()]
    # The sort is stable, so each check's own order of what to fix first is kept.
    findings.sort(key=lambda check: (_WORST_FIRST.index(check.status), order.index(check.tier)))
    failed = [check for check in findings if check.status == "fail"]
    tiers: dict[str, bool] = {
        tier: all(check.tier not in (None, tier) for check in failed) for tier in all_tiers()
    }
    ready = [tier for tier, is_ready in tiers.items() if is_ready]
    summary = f"Ready: {', '.join(ready)}" if ready else "Not ready"
    if failed:
        others = [tier for tier in tiers if tier not in ready]
        summary += f"; not ready: {', '.join(others)}" if ready else ""
        summary += f"; first to fix: {failed[0].name}"
    return DoctorReply(summary=summary + ".", ready=bool(ready), tiers=tiers, checks=findings)


def _run(call: Call, tier: Tier | None, check: _Checker) -> list[HealthCheck]:
    """Run one check, and mark its findings with the tier."""
    findings: list[HealthCheck] = []
    try:
        for finding in check(call):
            findings.append(finding)
    except Exception as error:
        cause = as_debugger_error(error)
        name = check.__name__.removeprefix("check_")
        findings.append(failure(name, cause.message, cause.hint))
    for finding in findings:
        finding.tier = finding.tier or tier
    return findings
