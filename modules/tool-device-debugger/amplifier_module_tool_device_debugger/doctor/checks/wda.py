"""Whether WebDriverAgent answers. The loop works without, so this never fails."""

import contextlib
from collections.abc import Iterator

from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.jobs.job import list_jobs
from ...targets import runners
from ...targets.runner_spec import RunnerFacts
from ...tools import usbmux
from ..contract import HealthCheck

_NAME = "webdriveragent"


def check_wda(call: Call) -> Iterator[HealthCheck]:
    jobs = (meta for _, meta in list_jobs(call.store, runners.PREFIX) if meta.state == "running")
    places = {RunnerFacts.of(meta).url: meta.title for meta in jobs if meta.kind == runners.KIND}
    if call.settings.wda_url:
        places.setdefault(call.settings.wda_url, "WebDriverAgent from wda_url")
    for url, title in places.items():
        yield _answering(call, url, title)
    with contextlib.suppress(DebuggerError):  # the usbmuxd check reports that
        if not places and usbmux.attached(call.scope):
            yield HealthCheck(
                name=_NAME,
                status="warn",
                detail="WebDriverAgent has not been started, so a phone takes no input.",
                remediation="To tap and type, set signing_team and call start_wda.",
            )


def _answering(call: Call, url: str, title: str) -> HealthCheck:
    try:
        version = runners.connect(call, url).status.version or "unknown"
    except DebuggerError as error:
        return HealthCheck(name=_NAME, status="warn", detail=error.message, remediation=error.hint)
    return HealthCheck(
        name=_NAME, status="ok", detail=f"{title} answers; its version is {version}."
    )
