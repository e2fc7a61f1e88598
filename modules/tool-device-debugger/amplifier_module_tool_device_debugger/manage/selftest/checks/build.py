"""xcodebuild, on the user's own project. Its app is installed, and never run."""

from pathlib import Path
from typing import Any

from ....core.errors import DebuggerError
from ..assumptions import UncheckedError, assumption, expect
from ..rig import Rig
from .simctl import boot

_BUILD_S = 3600
# What the project itself may be to blame for.
_PROJECT_FAULTS = ("build_failed", "ambiguous", "not_found", "invalid_input", "denied")


def _on_project(rig: Rig, operation: str, **parameters: Any) -> dict[str, Any]:
    if rig.options.project is None:
        raise UncheckedError("No --project was given.")
    parameters["scheme"] = rig.options.scheme
    return rig.ok(operation, project=str(rig.options.project), timeout_s=_BUILD_S, **parameters)


@assumption()
def product(rig: Rig) -> str:
    """build succeeds, and -showBuildSettings with the same arguments names its product."""
    try:
        reply = _on_project(rig, "build", force=True)
    except DebuggerError as error:
        if error.code in _PROJECT_FAULTS:
            raise UncheckedError(f"The project did not build. {error.message}") from None
        raise
    rig.seen["product"] = path = reply.get("app_path")
    if not path:
        raise UncheckedError("The scheme built, but it makes no app.")
    expect(Path(path, "Info.plist").is_file(), f"There is no app at {path}.")
    return f"It built {Path(path).name}."


@assumption(product)
def unchanged(rig: Rig) -> str:
    """A build changes none of its own inputs, so a second one is not needed."""
    reply = _on_project(rig, "changes")
    expect(not reply.get("needs_build"), " ".join(reply.get("reasons", [])))
    return "changes finds none."


@assumption(product)
def schemes(rig: Rig) -> str:
    """-list takes a folder for cloned packages, and prints the schemes."""
    reply = rig.ok("inspect", target=None, project=str(rig.options.project), what="schemes")
    expect(reply.get("schemes"), "No scheme was read.")
    return "It listed them."


@assumption(product)
def destinations(rig: Rig) -> str:
    """-showdestinations prints one row in braces for each destination."""
    rows = _on_project(rig, "inspect", target=None, what="destinations", query=rig.simulator.name)
    ours = [row for row in rows.get("destinations", []) if row.get("id") == rig.udid]
    expect(ours, "Our simulator is not among the rows that were read.")
    return "Our simulator is among them."


@assumption(product, boot)
def installs(rig: Rig) -> str:
    """The product is a simulator build, which installs."""
    rig.ok("install", app_path=rig.seen["product"])
    return "It is installed."
