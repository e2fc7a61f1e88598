"""Whether a simulator's screen can be read and driven. The loop works without, so none fails."""

from collections.abc import Iterator

from ...core.call import Call
from ...core.programs import find_program
from ...core.text import counted, one_line
from ...tools.hid_driver import HidDriver
from ...tools.ui_drivers import all_drivers, none_installed
from ...tools.ui_drivers.idb import Idb, stale_companions
from ...tools.versions import dotted
from ..contract import HealthCheck

TIER = "simulator"


def checks(call: Call) -> Iterator[HealthCheck]:
    drivers = [
        kind(call.scope, "", call.tool_env)
        for kind in all_drivers().values()
        if find_program(kind.program)
    ]
    if not drivers and find_program("xcrun"):
        lack, remedy = none_installed()
        yield HealthCheck(
            name="axe",
            status="warn",
            detail=f"{lack}, so the screen cannot be read or driven.",
            remediation=remedy,
        )
    for driver in drivers:
        yield _version_check(driver)
    if find_program(Idb.program) and (stale := stale_companions()):
        yield HealthCheck(
            name="idb companions",
            status="warn",
            detail=f"idb lists {counted(len(stale), 'dead companion')}; calls to one are refused.",
            remediation="Run: " + "; ".join(f"idb disconnect {one_line(u, 40)}" for u in stale[:5]),
        )


def _version_check(driver: HidDriver) -> HealthCheck:
    if problem := driver.input_problem() or next(iter(driver.caveats()), None):
        detail = problem.removesuffix(driver.upgrade).strip()
    elif driver.version is None:
        detail = f"{driver.name} is installed, but its version is unknown, so it may drop input."
    else:
        detail = f"{driver.name} {dotted(driver.version)} is installed."
        return HealthCheck(name=driver.program, status="ok", detail=detail)
    return HealthCheck(
        name=driver.program, status="warn", detail=detail, remediation=driver.upgrade
    )
