"""A phone's apps, which are real processes, and its files, which are real folders."""

from pathlib import Path
from urllib.parse import quote

from support import standins
from support.standins.devicectl.world import Failure, device, need
from support.standins.simctl.world import is_alive

DOMAIN_OPTIONS = {"--domain-type": True, "--domain-identifier": True}


def disk(udid):
    """What the phone calls /private/var is in here."""
    return standins.folder() / "phones" / udid


def crash_logs(udid):
    (folder := disk(udid) / "CrashReporter").mkdir(parents=True, exist_ok=True)
    return folder


def url(app, *more):
    return "file://" + quote("/".join([app["folder"], *more]))


def running_pid(app):
    return app["pid"] if app.get("pid") and is_alive(app["pid"]) else None


def domain(invocation):
    kind, bundle_id = map(invocation.options.get, DOMAIN_OPTIONS)
    need((kind, bool(bundle_id)) in (("appDataContainer", True), ("systemCrashLogs", False)))
    with device(invocation) as found:
        if not bundle_id:
            return crash_logs(found["udid"])
        if bundle_id not in found.get("apps", {}):
            raise Failure(7000, f"The application {bundle_id} is not installed.")
        return Path(found["apps"][bundle_id]["data"])


def deliver_url(app, link):
    """Hand the app a URL, as the file `tmp/url` in its home."""
    (file := Path(app["data"], "tmp", "url")).parent.mkdir(exist_ok=True)
    file.with_suffix(".new").write_text(link)
    file.with_suffix(".new").replace(file)
    return {}
