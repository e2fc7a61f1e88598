"""Which app a call means when it names none."""

from ..capture.finding import nearby_captures, running_captures
from ..core.call import Call
from ..core.errors import DebuggerError
from ..targets.target import Target


def bundle_id_for(call: Call, target: Target, named: str | None) -> str:
    """The named app, else the one under capture, else the settings', else the last launched."""
    if named:
        return named
    running = sorted(
        {c.app.bundle_id for c in running_captures(call, target.id) if c.app.bundle_id}
    )
    if len(running) > 1:
        raise DebuggerError(
            "ambiguous",
            f"{len(running)} apps are under capture on {target.label}.",
            "Pass bundle_id as one of the candidates.",
            candidates=running,
        )
    earlier = (capture.app.bundle_id for capture in nearby_captures(call))
    if found := next(filter(None, [*running, call.settings.bundle_id, *earlier]), None):
        return found
    raise DebuggerError(
        "invalid_input",
        "No app has been launched in this project, so none is meant by default.",
        "Pass bundle_id; apps lists them.",
    )
