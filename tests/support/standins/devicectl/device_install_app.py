import plistlib
import shutil
import uuid
from pathlib import Path

from support.standins.devicectl.apps import disk, running_pid, url
from support.standins.devicectl.world import Failure, device, need

OPTIONS = {}
TAKES_OPERANDS = True


def main(invocation):
    need(len(invocation.operands) == 1)
    source = Path(invocation.operands[0])
    info = plistlib.loads((source / "Info.plist").read_bytes())
    bundle_id, inside = info["CFBundleIdentifier"], f"{str(uuid.uuid4()).upper()}/{source.name}"
    with device(invocation) as found:
        if not found["developer_mode"]:
            raise Failure(10005, "The operation failed because Developer Mode is disabled.")
        apps, root = found.setdefault("apps", {}), disk(found["udid"])
        need(not running_pid(apps.get(bundle_id, {})), "an install over a running app can hang")
        shutil.copytree(source, root / inside)
        for name in ("Documents", "Library", "tmp"):
            (root / bundle_id / name).mkdir(parents=True, exist_ok=True)
        app = {
            "info": {key: value for key, value in info.items() if isinstance(value, str)},
            "folder": f"/private/var/containers/Bundle/Application/{inside}",
            "copy": str(root / inside),
            "data": str(root / bundle_id),
        }
        if not found.get("ignores_installs"):
            apps[bundle_id] = app
    return {"installedApplications": [{"bundleID": bundle_id, "installationURL": url(app, "")}]}
