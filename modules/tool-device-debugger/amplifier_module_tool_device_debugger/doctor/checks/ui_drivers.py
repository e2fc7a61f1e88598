"""Whether a simulator's screen can be read and driven. The loop works without, so none fails."""

from collections.abc import Iterator

from ...core.call import Call
from ...core.programs import find_program
from ...core.text import counted, one_line
from ...tools.hid_driver import HidDriver
from ...tools.ui_drivers import NO_DRIVER, NO_DRIVER_HINT, UI_DRIVERS
from ...tools.ui_drivers.idb import Idb, stale_companions
from ...tools.versions import dotted
from ..contract import HealthCheck


def check_ui_drivers(call: Call) -> Iterator[HealthCheck]:
    drivers = [
        kind(call.scope, "", call.tool_env)
        for kind in UI_DRIVERS.values()
        if find_program(kind.program)
    ]
    if not drivers and find_program("xcrun"):
        yield HealthCheck(
            name="axe",
            status="warn",
            detail=f"{NO_DRIVER}, so the screen cannot be read or driven.",
            remediation=NO_DRIVER_HINT,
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
