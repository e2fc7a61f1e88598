"""What selftest's Probe.swift and Apple's Settings do, as apps of the stand-in simulator."""

import itertools
import os
import sys
import time
from pathlib import Path

from support import app_runtime
from support.standins import screen as screens
from support.standins.simctl import world

BUNDLE_ID = "dev.device-debugger.selftest"


def widget(kind, label=None, y=200, **more):
    # Not that of `support.screens`, which would have each launch import pytest.
    return {"type": kind, "label": label, "frame": [20, y, 362, 44], **more}


def _show(app, **pages):
    with screens.opened(os.environ["SIMULATOR_UDID"]) as screen:
        screen.update(app=app, pages=pages, page="main", focus=None, alert=None)


def settings():
    search = widget("text_field", y=120, placeholder="Search")
    general = widget("button", "General", on_tap={"go": "general"})
    _show("Settings", main=[search, general], general=[widget("button", "About")])
    app_runtime.idle()


def probe(*quirks):
    """Each quirk is a way in which a real Mac might differ from what we assume."""
    token, udid = os.environ.get("SELFTEST_TOKEN", "none"), os.environ["SIMULATOR_UDID"]
    if "buffered" in quirks:
        sys.stdout = open(1, "w", buffering=2**16, closefd=False)  # noqa: SIM115
    warning = world.data_path(udid) / "var/run/memory_warning_simulation"
    warned = warning.stat().st_mtime_ns
    print(f"probe print {token}")
    print(f"probe stderr {token}", file=sys.stderr)
    print("probe arguments", "|".join(sys.argv[1:]), file=sys.stderr)
    given = {} if "ignores_defaults" in quirks else dict(itertools.pairwise(sys.argv))
    language, locale = given.get("-AppleLanguages", "(en)"), given.get("-AppleLocale", "en_US")
    print(f"probe speaks {language[1:-1]} in {locale}", file=sys.stderr)
    if "nslog_from_the_app" in quirks:
        app_runtime.os_log(f"probe nslog {token}")
    else:
        app_runtime.nslog(f"probe nslog {token}")
    hidden = "<private>" if "redacted" in quirks else token
    for level, line in (("Debug", f"debug {token}"), ("Error", f"error {token}")):
        app_runtime.os_log(f"probe {line}", level, BUNDLE_ID, "probe")
    app_runtime.os_log(f"probe private {hidden}", "Default", BUNDLE_ID, "probe")
    _show("SelftestProbe", main=_controls(), **_layers())
    with world.device(udid) as device:
        may_locate = device.get("privacy", {}).get(f"{BUNDLE_ID} location") == "grant"
        place = may_locate and device.get("location")
    for _ in range(1200):
        print(f"probe tick at {float(place.split(',')[0]):.2f}" if place else "probe tick")
        if warned != (warned := warning.stat().st_mtime_ns):
            print("probe memory warning")
        if (Path.home() / "tmp/crash").exists():
            _crash(udid)
        if "dies_with_its_files" in quirks and not os.fstat(1).st_nlink:
            return
        time.sleep(0.1)


def _controls():
    twice = {"set": {"twice": {"label": "Tapped twice"}}}
    return [
        widget("switch", "Switch", 100, id="switch", value="0"),
        widget("button", "Tap twice", 160, id="twice", on_double_tap=twice),
        widget("button", "Ask", 220, on_tap={"alert": ["Go on?", "Cancel", "OK"]}),
        widget("text_field", y=280, id="name", placeholder="Name"),
        widget("secure_field", y=340, id="secret", placeholder="Secret"),
        widget("button", "Layers", 400, on_tap={"go": "stack"}),
    ]


def _layers():
    bar = widget("group", "Tab Bar", frame=[0, 791, 402, 83])
    tab = widget("tab", "Tools", frame=[201, 795, 94, 54], unlisted=True, on_tap={"go": "tools"})
    return {
        "stack": [widget("button", "Behind"), widget("button", "Front"), bar, tab],
        "tools": [widget("text", "Above the toolbar"), widget("Toolbar", frame=[0, 0, 402, 874])],
    }


def _crash(udid):
    from support import reports

    print("SelftestProbe/Probe.swift:22: Fatal error: probe crash", file=sys.stderr)
    frame = {"symbol": "tick()", "imageOffset": 64, "sourceFile": "Probe.swift", "sourceLine": 22}
    path = reports.simulator_path(udid).replace("Weather", "SelftestProbe")
    folder = Path(os.environ["SIMULATOR_HOST_HOME"], "Library/Logs/DiagnosticReports")
    report = reports.ips([frame], "SelftestProbe", os.getpid(), path)
    (folder / "SelftestProbe-2026-01-01-120000.ips").write_text(report)
    os._exit(1)
