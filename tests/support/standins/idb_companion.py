"""idb's companion, which states when it was built but not its version."""

import json

from support import standins
from support.standins.idb import companion_version


def main(argv):
    if argv != ["--version"]:
        standins.reject(["idb_companion", *argv])
    date = "Aug 12 2022" if companion_version() == "1.1.8" else "Sep  3 2026"
    print(json.dumps({"build_date": date, "build_time": "08:41:50"}))
    return 0
