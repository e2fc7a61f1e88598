"""What `simctl launch` does with an app's output, seen with nothing of ours in between."""

from collections.abc import Sequence
from pathlib import Path

from ....core.processes import ProcessId
from ....targets.simulator.capture import OutputFile
from ....tools.simctl import apps
from ..assumptions import BrokenError, assumption, expect
from ..rig import BUNDLE_ID, TOKEN_VARIABLE, Rig
from .simctl import install

_ARGUMENTS = ("--terminate-running-process", "a b")  # harmless if simctl takes it as its own


def start_probe(rig: Rig, *options: str, args: Sequence[str] = ()) -> int | None:
    return apps.launch(rig.simctl, rig.udid, BUNDLE_ID, args, {TOKEN_VARIABLE: rig.token}, options)


def _places(rig: Rig, stream: str) -> dict[str, Path]:
    given = rig.folder / stream
    return {
        "at the given path": given,
        "at that path inside the simulator's data folder": rig.disk / given.relative_to("/"),
    }


def _arrival(rig: Rig, stream: str, line: str) -> str:
    def contents() -> dict[str, str]:
        places = _places(rig, stream).items()
        return {where: f.read_text(errors="replace") for where, f in places if f.is_file()}

    found = rig.eventually(lambda: [where for where, text in contents().items() if line in text])
    files = contents()
    for where, text in files.items():
        rig.transcript.observed(f"{stream} {where}", text)
    if found:
        return f"It arrived {' and '.join(found)}."
    states = [f"the file {where} has {len(text)} characters" for where, text in files.items()]
    raise BrokenError(f"It never arrived: {'; '.join(states) or 'no file appeared'}.")


@assumption(install)
def launch(rig: Rig) -> str:
    """launch returns at once with the pid, which is this Mac's and is in launchctl list."""
    for place in _places(rig, "stdout").values():
        place.parent.mkdir(parents=True, exist_ok=True)
    options = (f"--{name}={rig.folder / name}" for name in ("stdout", "stderr"))
    pid = start_probe(rig, *options, args=_ARGUMENTS)
    if not pid:
        raise BrokenError("It printed no line of the form BUNDLE_ID: PID.")
    expect(ProcessId.of(pid).is_alive(), f"No process {pid} is running.")
    listed = apps.pid_of(rig.simctl, rig.udid, BUNDLE_ID)
    expect(listed == pid, f"launch gave {pid}, and launchctl list {listed}.")
    rig.seen["process"] = ProcessId.of(pid)
    return "Both gave the same live pid."


@assumption(launch)
def stdout(rig: Rig) -> str:
    """With NSUnbufferedIO and STDBUF1, print reaches the --stdout file while the app runs."""
    return _arrival(rig, "stdout", "probe print")


@assumption(launch)
def stderr(rig: Rig) -> str:
    """Standard error reaches the --stderr file."""
    return _arrival(rig, "stderr", "probe stderr")


@assumption(launch)
def descriptors(rig: Rig) -> str:
    """The app's own descriptors are open on those files, so an empty one means silence."""
    for name in ("stdout", "stderr"):
        is_open = OutputFile(name, rig.folder, rig.disk).is_open_in(rig.seen["process"].pid)
        expect(is_open, f"Its {name} is not, or could not be looked at.")
    return "Both are."


@assumption(stderr)
def arguments(rig: Rig) -> str:
    """Words after the bundle id reach the app, even one that is also an option of simctl."""
    _arrival(rig, "stderr", f"probe arguments {'|'.join(_ARGUMENTS)}")
    return "The app printed them."


@assumption(stderr)
def environment(rig: Rig) -> str:
    """SIMCTL_CHILD_ variables reach the app."""
    _arrival(rig, "stderr", f"probe stderr {rig.token}")
    return "The app printed the value."


@assumption(stderr)
def nslog(rig: Rig) -> str:
    """NSLog reaches standard error."""
    return _arrival(rig, "stderr", "probe nslog")


@assumption(launch)
def relaunch(rig: Rig) -> str:
    """--terminate-running-process replaces a running app."""
    old: ProcessId = rig.seen["process"]
    pid = start_probe(rig)
    expect(pid and pid != old.pid, f"The pid was {old.pid}, and is now {pid}.")
    expect(rig.eventually(lambda: not old.is_alive()), "The old process is still running.")
    return "The old process ended."


@assumption(launch)
def terminate(rig: Rig) -> str:
    """terminate ends an app, and says "found nothing to terminate" for one that has ended."""
    apps.terminate(rig.simctl, rig.udid, BUNDLE_ID)
    is_gone = rig.eventually(lambda: not apps.pid_of(rig.simctl, rig.udid, BUNDLE_ID), 0.5)
    expect(is_gone, "launchctl list still gives it a pid.")
    apps.terminate(rig.simctl, rig.udid, BUNDLE_ID)
    return "It ended, and a second terminate was harmless."
