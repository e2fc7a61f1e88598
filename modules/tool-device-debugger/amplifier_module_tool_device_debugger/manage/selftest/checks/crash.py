"""A real crash of selftest's own app, from its fatal message to its source line."""

import time

from ....core.processes import ProcessId
from ....targets.abilities.apps import CrashReports
from ....tools.simctl import apps
from ..assumptions import BrokenError, UncheckedError, assumption, expect
from ..rig import BUNDLE_ID, NAME, SOURCE, Rig
from .capture import launch_probe
from .simctl import install


@assumption(install)
def last_words(rig: Rig) -> str:
    """A Swift fatalError ends the capture, and its message is in the brief."""
    launched = launch_probe(rig)
    process, capture = ProcessId.of(launched["pid"]), launched["capture"]
    home = apps.container_of(rig.simctl, rig.udid, BUNDLE_ID, "data")
    if home is None:
        raise UncheckedError("The app has no data container, through which to tell it to crash.")
    (home / "tmp/crash").touch()
    if not rig.eventually(lambda: not process.is_alive()):
        raise UncheckedError("The app did not crash when it was told to.")
    rig.seen["crashed_at"] = time.monotonic()
    brief = rig.eventually(lambda: rig.reply("status", capture=capture).get("crash"), 0.5)
    if not brief:
        raise BrokenError("status reports no crash.")
    expect("probe crash" in brief.get("message", ""), f"Its message is {brief.get('message')!r}.")
    return "The brief has the message."


@assumption(install)
def report(rig: Rig) -> str:
    """A report of the crash appears on the Mac, and is recognised as this simulator's."""
    if "crashed_at" not in rig.seen:
        raise UncheckedError("The app did not crash.")

    def names() -> list[str]:
        return [group["name"] for group in rig.ok("crashes", process=NAME).get("crashes", [])]

    found = rig.eventually(names, 1)
    if not found:
        raise BrokenError(f"None came within {rig.options.wait_s:g} s.")
    rig.seen["report_s"] = waited_s = time.monotonic() - rig.seen["crashed_at"]
    dsym = rig.folder / f"{NAME}.dSYM"
    rig.seen["report"] = rig.ok(
        "crashes", name=found[0], symbols=str(dsym) if dsym.exists() else None
    )
    rig.reply("crash_delete", name=found[0], confirm=True)
    return f"It was there within {waited_s:.0f} s."


@assumption(report)
def in_time(rig: Rig) -> str:
    """A report comes within the time for which a silent death waits."""
    waited_s = rig.seen["report_s"]
    expect(waited_s <= CrashReports.late_arrival_s, f"It was first seen after {waited_s:.0f} s.")
    return "It did."


@assumption(report)
def source_line(rig: Rig) -> str:
    """The report, with the app's dSYM, gives the file and line of the crash."""
    frames = rig.seen["report"].get("frames", [])
    placed = [f for f in frames if f.get("file", "").endswith(SOURCE) and f.get("line")]
    expect(placed, f"None of its {len(frames)} frames has a line in {SOURCE}.")
    return f"{SOURCE}:{placed[0]['line']}."
