"""The Mac's own `log`. Its records are in the file that STANDINS_UNIFIED_LOG names.

With `is_admin` false in its state, `log stream` refuses, as it does for a standard account.
"""

import os
import sys
from pathlib import Path

from support import standins
from support.standins.simctl import spawn_log


def main(argv):
    with standins.state("log") as saved:
        if argv[0] == "stream" and not saved.get("is_admin", True):
            print("log: Must be admin to run 'stream' command", file=sys.stderr)
            return 77
    return spawn_log.serve(argv, Path(os.environ["STANDINS_UNIFIED_LOG"]), dict, lambda: True)
