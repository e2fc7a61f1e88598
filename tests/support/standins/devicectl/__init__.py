"""devicectl. `device info apps` is the module `device_info_apps`; see `world.py`.

A module has `OPTIONS` (flag: whether it takes a value) and `main(invocation)`, which returns the
result or raises `Failure`. Only with `TAKES_OPERANDS` may words follow the options.
"""

import importlib
import importlib.util
import json
import sys
import time
from pathlib import Path

from support import standins
from support.standins.devicectl.world import Failure, Invocation, need

_COMMON = {"--quiet": False, "--json-output": True, "--timeout": True}


def main(argv):
    words, module = _subcommand(argv)
    takes_device = {"--device": True} if words[0] == "device" else {}
    invocation = _parse(argv[len(words) :], _COMMON | takes_device | module.OPTIONS)
    need(not invocation.operands or getattr(module, "TAKES_OPERANDS", False))
    need(not takes_device or "--device" in invocation.options, "no --device")
    need(invocation.options.get("--timeout", "1").isdecimal())
    with standins.state("devicectl") as world:
        version, fault = world.get("json_version", 2), _fault(world, argv)
    info = {"commandType": ".".join(["devicectl", *words]), "jsonVersion": version}
    try:
        if fault and fault["hang"]:
            time.sleep(600)
        if fault and not fault["texts"]:  # it broke before it could write anything
            print("Segmentation fault", file=sys.stderr)
            return 139
        if fault:
            raise Failure(fault["code"], *fault["texts"])
        envelope = {"info": info | {"outcome": "success"}, "result": module.main(invocation)}
    except Failure as failure:
        print(f"ERROR: {failure.texts[0]}", file=sys.stderr)
        envelope = {"info": info | {"outcome": "failed"}, "error": failure.to_json()}
    if path := invocation.options.get("--json-output"):
        Path(path).write_text(json.dumps(envelope))
    return 1 if "error" in envelope else 0


def _subcommand(argv):
    for count in (3, 2):
        words = argv[:count]
        name = f"{__name__}.{'_'.join(words).lower()}"
        if len(words) == count and all(map(str.isalpha, words)) and importlib.util.find_spec(name):
            return words, importlib.import_module(name)
    return standins.reject(["devicectl", *argv])


def _parse(argv, known):
    options = {}
    while argv and argv[0].startswith("-"):
        flag, *argv = argv
        need(flag in known and flag not in options and (argv or not known[flag]))
        options[flag] = argv.pop(0) if known[flag] else True
    return Invocation(options, argv)


def _fault(world, argv):
    """What the test has asked for in place of this call."""
    for fault in world.get("faults", []):
        if fault["times"] != 0 and all(word in argv for word in fault["words"]):
            fault["times"] -= 1
            return fault
    return None
