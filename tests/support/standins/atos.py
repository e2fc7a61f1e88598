"""atos, in its manual's output format, answered from real debug information."""

import json
import shutil
import subprocess
from pathlib import Path

from support import standins

_TEXT_ADDRESS = 2**32


def main(argv):
    match argv:
        case ["-o", file, "-arch", "arm64", "-l", load, "-fullPath", *addresses] if addresses:
            pass
        case _:
            standins.reject(["atos", *argv])
    program = shutil.which("llvm-symbolizer-19") or "llvm-symbolizer"
    for address in addresses:
        linked = hex(int(address, 16) - int(load, 16) + _TEXT_ADDRESS)
        answer = subprocess.check_output([program, f"--obj={file}", "--output-style=JSON", linked])
        found = json.loads(answer)[0]["Symbol"][0]
        place = f"({found['FileName']}:{found['Line']})" if found["Line"] else "+ 4"
        name = found["FunctionName"]
        print(f"{name} (in {Path(file).name}) {place}" if name else address)
    return 0
