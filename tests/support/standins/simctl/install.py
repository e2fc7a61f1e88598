import plistlib
import shutil
import uuid
from pathlib import Path

from support.standins.simctl import world


def main(argv):
    world.need(len(argv) == 2 and not argv[1].startswith("-"))
    return install(argv[0], Path(argv[1]))


def install(udid, source):
    if not (source / "Info.plist").is_file():
        world.fail("NSPOSIXErrorDomain", 2, "No such file or directory")
    info = plistlib.loads((source / "Info.plist").read_bytes())
    bundle_id = info["CFBundleIdentifier"]
    containers = world.data_path(udid) / "Containers"
    with world.device(udid) as device:
        world.kill_app(device, bundle_id)
        # Both containers move with every install, and the data comes along.
        app = containers / "Bundle/Application" / str(uuid.uuid4()).upper() / source.name
        data = containers / "Data/Application" / str(uuid.uuid4()).upper()
        shutil.copytree(source, app, symlinks=True)
        if old := device["apps"].get(bundle_id):
            shutil.rmtree(Path(old["app"]).parent)
            Path(old["data"]).rename(data)
        for name in ("Documents", "Library/Preferences", "tmp"):
            (data / name).mkdir(parents=True, exist_ok=True)
        kept = {key: value for key, value in info.items() if isinstance(value, str)}
        device["apps"][bundle_id] = {"app": str(app), "data": str(data), "info": kept}
