"""Listing, installing and removing apps, and choosing the app that a call means."""

from ...build.products import app_at
from ...capture.lookup import all_captures, nearby_captures, running_captures
from ...capture.stop import end_app
from ...core.call import Call
from ...core.errors import DebuggerError, did_you_mean
from ...core.text import counted, one_line
from ...crash.symbols import keep_symbols
from ...targets.abilities.apps import InstalledApp, Installer
from ...targets.choice import fold
from ...targets.target import Target
from .models import AppReply, AppRow, Apps, AppsReply, Install, InstallReply, Uninstall


def list_apps(request: Apps, installer: Installer) -> AppsReply:
    words = fold(request.query or "").split()
    what = request.what or ("all" if words else "user")
    found = [
        app
        for app in installer.apps()
        if what in ("all", "system" if app.is_system else "user")
        and all(word in fold(f"{app.bundle_id} {app.name}") for word in words)
    ]
    found.sort(key=lambda app: (app.is_system, app.pid is None, app.bundle_id))
    shown = found[: request.limit]
    summary = counted(len(found), "app" if what == "all" else f"{what} app")
    summary += f" on {installer.target.label}" + (" match" if words else "")
    if len(shown) < len(found):
        summary += f"; showing {len(shown)}, so narrow with query or raise limit"
    return AppsReply(
        summary=f"{summary}.",
        target=installer.target.id,
        apps=[*map(_row, shown)],
        total=len(found),
    )


def install(call: Call, request: Install, installer: Installer) -> InstallReply:
    target = installer.target
    # Check the new app first, so that `fresh` removes nothing if it cannot be installed.
    app = app_at(call.project.path(request.app_path), target)
    assert app.bundle_id
    was_running = _end_captured(call, installer, app.bundle_id, "it was reinstalled")
    if request.fresh and any(old.bundle_id == app.bundle_id for old in installer.apps()):
        _remove(call, installer, app.bundle_id)
    installer.install(app)
    keep_symbols(call, app.path)
    summary = f"Installed {app.name} on {target.label}"
    summary += ", with no data" if request.fresh else ""
    return InstallReply(
        summary=summary + ("; its running instance was ended." if was_running else "."),
        target=target.id,
        bundle_id=app.bundle_id,
        app=app.build,
    )


def uninstall(call: Call, request: Uninstall, installer: Installer) -> AppReply:
    target, bundle_id = installer.target, request.bundle_id
    installed = [app.bundle_id for app in installer.apps()]
    if bundle_id not in installed:
        raise DebuggerError(
            "not_found",
            f"{bundle_id} is not installed on {target.label}.",
            did_you_mean(bundle_id, installed) + "apps lists what is.",
        )
    _remove(call, installer, bundle_id)
    return AppReply(
        summary=f"Removed {bundle_id} and its data from {target.label}.",
        target=target.id,
        bundle_id=bundle_id,
    )


def bundle_id_for(call: Call, target: Target, named: str | None) -> str:
    """Choose the app: the one named, else captured, else in the settings, else launched last."""
    if named:
        return named
    captured = {capture.app.bundle_id for capture in running_captures(call, target.id)}
    running = sorted(filter(None, captured))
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


def _row(app: InstalledApp) -> AppRow:
    return AppRow(
        bundle_id=app.bundle_id,
        name=one_line(app.name, 80),
        version=app.version,
        build=app.build,
        pid=app.pid,
        system=app.is_system or None,
        groups=[] if app.is_system else app.groups,
    )


def _remove(call: Call, installer: Installer, bundle_id: str) -> None:
    _end_captured(call, installer, bundle_id, "it was uninstalled")
    installer.uninstall(bundle_id)
    if any(app.bundle_id == bundle_id for app in installer.apps()):
        raise DebuggerError(
            "tool_failed",
            f"{bundle_id} is still installed on {installer.target.label}.",
            "The system's own apps cannot be removed. For any other, try again.",
        )


def _end_captured(call: Call, installer: Installer, bundle_id: str, reason: str) -> bool:
    """End a captured app before the system kills it, which would look like a crash."""
    place = (installer.target.id, bundle_id)
    running = [capture for capture in all_captures(call) if capture.status == "running"]
    ended = [end_app(call, c, reason) for c in running if (c.target.id, c.app.bundle_id) == place]
    return any(ended)
