"""idb's companion, which states when it was built but not its version, and serves gRPC.

The state `drivers` may hold `companion_error`, which it prints instead of starting.
"""

import json
import os
import sys
from pathlib import Path

from support import standins
from support.standins import ax_tree
from support.standins.idb import companion_version

_TESTS = Path(__file__).parents[2]
LIBRARY_PYTHON = _TESTS.parent / ".venv-idb/bin/python"


def main(argv):
    if argv == ["--version"]:
        date = "Aug 12 2022" if companion_version() == "1.1.8" else "Sep  3 2026"
        print(json.dumps({"build_date": date, "build_time": "08:41:50"}))
        return 0
    parser = ax_tree.StrictParser(["idb_companion", *argv])
    parser.add_argument("--udid", required=True)
    parser.add_argument("--grpc-domain-sock", required=True)  # without it, a TCP port is opened
    parser.add_argument("--log-level", choices=["info", "debug"])
    given = parser.parse_args(argv)
    with standins.state("drivers") as drivers:
        if error := drivers.get("companion_error"):
            sys.exit(error)
    server = ["-m", "support.standins.companion_server", given.udid, given.grpc_domain_sock]
    os.environ["PYTHONPATH"] = str(_TESTS)
    return os.execv(LIBRARY_PYTHON, [LIBRARY_PYTHON, *server])
