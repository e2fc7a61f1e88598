"""sample: it writes the call graph that the test has left in its state."""

import sys
from pathlib import Path

from support import standins


def main(argv):
    match argv:
        case [pid, seconds, "-mayDie", "-fullPaths", "-file", file] if (pid + seconds).isdecimal():
            pass
        case _:
            standins.reject(["sample", *argv])
    with standins.state("sample") as saved:
        text = saved.get("text")
    if text is None:
        print(f"sample cannot examine process {pid} for unknown reasons", file=sys.stderr)
        return 255
    Path(file).write_text(text)
    return 0
