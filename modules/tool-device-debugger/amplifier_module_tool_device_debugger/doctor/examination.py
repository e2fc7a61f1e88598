"""Running every check. One that breaks is a finding, never a failed call."""

import importlib
import pkgutil
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType

from ..core.call import Call
from ..core.errors import as_debugger_error
from ..targets.tiers import all_tiers
from . import checks
from .contract import DoctorReply, HealthCheck

_WORST_FIRST = ("fail", "warn", "ok")


def examine(call: Call) -> DoctorReply:
    modules = [
        importlib.import_module(f"{checks.__name__}.{found.name}")
        for found in pkgutil.iter_modules(checks.__path__)
    ]
    with ThreadPoolExecutor() as pool:
        findings = [c for batch in pool.map(lambda m: _run(call, m), modules) for c in batch]
    call.scope.check_cancelled()
    order = [None, *all_tiers()]
    # The sort is stable, so each module's own order of what to fix first is kept.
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


def _run(call: Call, module: ModuleType) -> list[HealthCheck]:
    """A module's `checks(call)`, each marked with the module's `TIER`."""
    findings: list[HealthCheck] = []
    try:
        for finding in module.checks(call):
            findings.append(finding)
    except Exception as error:
        failure = as_debugger_error(error)
        name = module.__name__.rpartition(".")[2]
        findings.append(
            HealthCheck(name=name, status="fail", detail=failure.message, remediation=failure.hint)
        )
    for finding in findings:
        finding.tier = finding.tier or module.TIER
    return findings
