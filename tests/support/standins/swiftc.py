"""swiftc, for selftest's app alone. Its product is the script in the state `swiftc`."""

import re
import sys
from pathlib import Path

from support import standins

_ARGV = (
    r"-parse-as-library -swift-version 5 -g "
    r"-target (arm64|x86_64)-apple-ios[\d.]+-simulator /.+\.swift -o /.+"
)


def main(argv):
    if not re.fullmatch(_ARGV, " ".join(argv)) or not Path(argv[-3]).is_file():
        standins.reject(["swiftc", *argv])
    with standins.state("swiftc") as saved:
        script = saved.get("script")
    if not script:
        print(f"{argv[-3]}:3:8: error: no such module 'SwiftUI'", file=sys.stderr)
        return 1
    Path(argv[-1]).write_text(script)
    Path(argv[-1]).chmod(0o755)
    return 0
