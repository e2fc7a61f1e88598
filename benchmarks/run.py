"""Run `figures(project)` of every bench_*.py, or of those named: `make bench ONLY=capture`."""

import importlib
import os
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent / "tests"))


def run(name: str) -> int:
    """Print one module's figures, and return how many missed."""
    missed = 0
    environment = dict(os.environ)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        project = Path(scratch).resolve() / "project"
        project.mkdir()
        os.environ["DEVICE_DEBUGGER_HOME"] = f"{scratch}/store"
        os.environ["USBMUXD_SOCKET_ADDRESS"] = f"{scratch}/no-usbmuxd"
        for figure in importlib.import_module(f"bench_{name}").figures(project):
            missed += not figure.is_met
            value = f"{figure.value:,.2f}".removesuffix(".00")
            if figure.limit is None:
                bound, verdict = "no target", "      "
            else:
                bound = f"{'>=' if figure.is_floor else '<='} {figure.limit:,g}"
                verdict = "ok    " if figure.is_met else "MISSED"
            print(
                f"{verdict} {figure.name}: {value} {figure.unit} ({bound}) {figure.basis}".rstrip()
            )
            sys.stdout.flush()
    os.environ.clear()
    os.environ.update(environment)
    return missed


if __name__ == "__main__":
    every = sorted(file.stem.removeprefix("bench_") for file in HERE.glob("bench_*.py"))
    sys.exit(1 if sum(map(run, sys.argv[1:] or every)) else 0)
