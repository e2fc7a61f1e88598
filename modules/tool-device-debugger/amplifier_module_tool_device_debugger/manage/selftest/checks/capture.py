"""The product's own capture of an app, from launch to stop."""

from typing import Any

from ....core.processes import ProcessId
from ..assumptions import UncheckedError, assumption, expect
from ..rig import BUNDLE_ID, TOKEN_VARIABLE, Rig
from .simctl import install

_LINES = ("print", "stderr", "nslog", "debug", "error")
_OUTLIVE_S = 2.0  # long enough for the app to print to its deleted output files


def launch_probe(rig: Rig) -> dict[str, Any]:
    return rig.ok("launch", bundle_id=BUNDLE_ID, env={TOKEN_VARIABLE: rig.token})


def _has_line(rig: Rig, pattern: str) -> bool:
    capture, wait_s = rig.seen["launched"]["capture"], rig.options.wait_s
    return bool(rig.reply("wait", capture=capture, match=pattern, timeout_s=wait_s)["ok"])


@assumption(install)
def launch(rig: Rig) -> str:
    """launch starts a capture that is not degraded."""
    rig.seen["launched"] = reply = launch_probe(rig)
    row = rig.ok("status", capture=reply["capture"])["captures"][0]
    expect(not row.get("degraded"), f"It is degraded: {row.get('degraded')}.")
    return f"It is {row['state']}."


@assumption(launch)
def each_line_once(rig: Rig) -> str:
    """print, standard error, NSLog and Logger lines are each captured exactly once."""
    _has_line(rig, "probe private")  # the app's last line through the slower channel
    _has_line(rig, "probe tick")
    page = rig.ok("logs", capture=rig.seen["launched"]["capture"], since=0, grep="probe [^t]")
    texts = [text for _, text in page.get("lines", [])]
    counts = {word: sum(f"probe {word}" in text for text in texts) for word in _LINES}
    wrong = [f"{word} came {count} times" for word, count in counts.items() if count != 1]
    expect(not wrong, f"{', '.join(wrong)}.")
    return "Each came once."


@assumption(launch)
def silence(rig: Rig) -> str:
    """The stream has delivered all that log show has stored, so no_log can pass."""
    capture = rig.seen["launched"]["capture"]
    reply = rig.reply("run", capture=capture, expect=[{"no_log": "probe never"}], settle_s=0.5)
    expect(reply["ok"] and "caveat" not in reply["checks"][0], reply["summary"])
    return "It passed."


@assumption(launch)
def memory_warning(rig: Rig) -> str:
    """Touching var/run/memory_warning_simulation sends the app a memory warning."""
    rig.ok("memory_warning", settle_s=0)
    expect(_has_line(rig, "probe memory warning"), "The app reported none.")
    return "The app reported it."


@assumption(install)
def stop_keeps_app(rig: Rig) -> str:
    """stop leaves the app running, though it goes on printing."""
    launched = rig.seen.get("launched") or launch_probe(rig)
    process = ProcessId.of(launched["pid"])
    if not process.is_alive():
        raise UncheckedError("The app had ended before stop.")
    rig.ok("stop", capture=launched["capture"])
    rig.call.scope.pause(_OUTLIVE_S)
    expect(process.is_alive(), "The app ended.")
    return f"It was running {_OUTLIVE_S:g} s later."


@assumption(launch)
def language(rig: Rig) -> str:
    """-AppleLanguages and -AppleLocale set an app's language and region for one launch."""
    settings = {"language": "de", "locale": "de_CH", "ready": "probe speaks"}
    reply = rig.ok("launch", bundle_id=BUNDLE_ID, **settings)
    rig.ok("stop", capture=reply["capture"])
    said = reply["lines"][0][1]
    expect("speaks de" in said and "_CH" in said, f"The app said: {said}")
    return "The app has both."
