"""Which app an iOS launch means, on any iOS tier."""

from ..core.call import Call
from ..core.errors import DebuggerError
from ..targets.abilities.launching import App, Launcher
from .contract import Launch


def names_an_ios_app(call: Call) -> bool:
    """Whether the project or its settings say which app to launch."""
    return bool(call.settings.bundle_id)


def ios_app(call: Call, request: Launch, launcher: Launcher) -> App:
    bundle_id = request.bundle_id or call.settings.bundle_id
    if not bundle_id:
        raise DebuggerError("invalid_input", "There is no app to launch.", "Pass bundle_id.")
    launcher.bring_up()
    return launcher.installed_app(bundle_id)
