import json
import re
from pathlib import Path

from support.standins.simctl import world

_KEYS = ("Identifier", "DisplayName", "Name", "Executable", "Version")


def main(argv):
    world.need(len(argv) == 1)
    with world.device(argv[0]) as device:
        apps = {bundle_id: _entry(app) for bundle_id, app in device["apps"].items()}
    apps["com.apple.Preferences"] = {
        "ApplicationType": "System",
        "CFBundleDisplayName": "Settings",
        "CFBundleExecutable": "Preferences",
        "CFBundleIdentifier": "com.apple.Preferences",
        "Path": "/Applications/Preferences.app",
    }
    print(_old_style(apps))


def _entry(app):
    info = {key: text for key, text in app["info"].items() if key.removeprefix("CFBundle") in _KEYS}
    groups = {name: Path(path).as_uri() for name, path in app.get("groups", {}).items()}
    return {"ApplicationType": "User", **info, "GroupContainers": groups, "Path": app["app"]}


def _old_style(value):
    if isinstance(value, dict):
        return (
            "{\n"
            + "".join(f"  {_old_style(k)} = {_old_style(v)};\n" for k, v in value.items())
            + "}"
        )
    return value if re.fullmatch("[A-Za-z0-9]+", value) else json.dumps(value).replace("\\u", "\\U")
