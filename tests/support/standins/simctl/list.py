import json

from support import standins
from support.standins.simctl import world


def main(argv):
    world.need(len(argv) == 2 and argv[0] in _SECTIONS and argv[1] == "-j")
    with standins.state("simctl") as saved:
        print(json.dumps({argv[0]: _SECTIONS[argv[0]](saved)}, indent=2).replace("/", "\\/"))


def _devices(saved):
    listed = {runtime: [] for runtime in world.RUNTIMES}
    for udid, device in saved.get("devices", {}).items():
        entry = {
            "dataPath": str(world.data_path(udid)),
            "udid": udid,
            "isAvailable": True,
            "deviceTypeIdentifier": device["type"],
            "state": device["state"],
            "name": device["name"],
        }
        listed.setdefault(device["runtime"], []).append(entry | device["listed"])
    return listed


def _runtimes(saved):
    return [
        {
            "identifier": identifier,
            "name": f"iOS {version}",
            "version": version,
            "buildversion": "23F77",
            "isAvailable": True,
            "supportedDeviceTypes": [
                kind for kind in _types(saved) if version == "26.5" or "17" not in kind["name"]
            ],
        }
        for identifier, version in world.RUNTIMES.items()
    ]


def _types(saved):
    return [{"identifier": key, "name": name} for key, name in world.DEVICE_TYPES.items()]


_SECTIONS = {"devices": _devices, "runtimes": _runtimes, "devicetypes": _types}
