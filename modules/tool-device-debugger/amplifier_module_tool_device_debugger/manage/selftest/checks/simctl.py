"""simctl's answers about a simulator and its apps."""

from ....core.errors import DebuggerError
from ....targets.simulator.listing import booted
from ....tools.simctl import apps, system
from .. import rig as probe_app
from ..assumptions import BrokenError, assumption, expect
from ..rig import Rig

SETTINGS_APP = "com.apple.Preferences"
_ABSENT_APP = f"{probe_app.BUNDLE_ID}.absent"


@assumption()
def shut_down(rig: Rig) -> str:
    """A simulator that is shut down says so, in words that we recognise."""
    system.shut_down(rig.simctl, rig.udid)
    try:
        apps.list_apps(rig.simctl, rig.udid)
    except DebuggerError as error:
        if error.code != "not_ready":
            raise
        return "A second shutdown is harmless, and listapps is refused."
    return "A second shutdown is harmless, and listapps works even so."


@assumption()
def boot(rig: Rig) -> str:
    """bootstatus -b boots a simulator, and list gives its data folder."""
    rig.simulator = booted(rig.call, rig.simulator)
    expect(rig.disk.is_dir(), f"There is no folder {rig.disk}.")
    return "It is listed as Booted."


@assumption(boot)
def list_apps(rig: Rig) -> str:
    """listapps prints an old-style plist."""
    listed = [app.bundle_id for app in apps.list_apps(rig.simctl, rig.udid)]
    expect(SETTINGS_APP in listed, f"Settings is not among the {len(listed)} apps that were read.")
    return f"Read {len(listed)}, with Settings."


@assumption(boot)
def absent_app(rig: Rig) -> str:
    """get_app_container fails with POSIX error 2 for an app that is not installed."""
    found = apps.container_of(rig.simctl, rig.udid, _ABSENT_APP, "app")
    expect(found is None, f"It answered {found}.")
    return "It gave no path."


@assumption(boot)
def appearance(rig: Rig) -> str:
    """simctl ui sets the appearance and text size, and reads them back."""
    rig.ok("configure", appearance="dark", text_size="extra-large")
    rig.ok("configure", appearance="light", text_size="large")
    now = rig.ok("configure").get("settings", {})
    expect((now.get("appearance"), now.get("text_size")) == ("light", "large"), f"It reads {now}.")
    return "Set, restored and read."


@assumption(boot)
def leading_dashes(rig: Rig) -> str:
    """A negative latitude, and a status bar value that starts with a dash, are taken as values."""
    rig.ok("configure", location="-33.86,151.21", status_bar={"operator_name": "-x"})
    rig.ok("configure", location="clear", status_bar={})
    return "Neither was refused."


@assumption(boot)
def pasteboard(rig: Rig) -> str:
    """pbcopy, or else devicectl, puts text outside ASCII on the pasteboard."""
    with rig.transcript.withholding():
        reply = rig.reply("pasteboard", text=f"Zürich {rig.token}")
    if not reply["ok"]:
        raise BrokenError(f"pasteboard failed with {reply['error']['code']}.")
    return "pbpaste read it back."


@assumption()
def compile_probe(rig: Rig) -> str:
    """swiftc and codesign make selftest's own app, with no project."""
    probe_app.build(rig.call, rig.folder)
    return "Built and signed."


@assumption(boot, compile_probe)
def install(rig: Rig) -> str:
    """install puts an app where get_app_container finds it."""
    rig.ok("install", app_path=str(probe_app.app_in(rig.folder)))
    home = apps.container_of(rig.simctl, rig.udid, probe_app.BUNDLE_ID, "data")
    expect(home and home.is_dir(), f"Its data container is given as {home}.")
    return "Both containers exist."
