"""Strict, stateful stand-ins for Apple's programs.

Each is a module or package here with `main(argv) -> int`, and runs as a real process from PATH.
It must reject any argv that the real tool's documentation does not give.
"""

import contextlib
import fcntl
import importlib
import json
import os
import shlex
import sys
from pathlib import Path

FOLDER_VARIABLE = "STANDINS_FOLDER"


def folder():
    return Path(os.environ[FOLDER_VARIABLE])


def is_installed(name):
    return (folder() / "installed" / name).exists()


@contextlib.contextmanager
def state(name):
    """A dict that every stand-in and the test share. Changes are saved on the way out."""
    file = folder() / f"{name}.json"
    with (folder() / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        data = json.loads(file.read_text()) if file.exists() else {}
        try:
            yield data
        finally:
            scratch = file.with_suffix(".new")
            scratch.write_text(json.dumps(data))
            scratch.replace(file)


def reject(argv, why="undocumented arguments"):
    """Refuse a call that the real tool might not take. This fails the test, whatever follows."""
    with (folder() / "rejected").open("a") as file:
        file.write(f"{why}: {argv}\n")
    print(f"stand-in: {why}: {argv}", file=sys.stderr)
    sys.exit(64)


def run(name, argv):
    with (folder() / "calls").open("a") as file:
        file.write(json.dumps([name, *argv]) + "\n")
    return importlib.import_module(f"{__name__}.{name.replace('-', '_').lower()}").main(argv)


class StandIns:
    """The test's side."""

    def __init__(self, root, setenv):
        (root / "bin").mkdir(parents=True)
        (root / "installed").mkdir()
        self.root = root
        setenv(FOLDER_VARIABLE, str(root))
        setenv("PATH", f"{root / 'bin'}{os.pathsep}{os.environ['PATH']}")

    def install(self, *names, on_path=True):
        """Without `on_path`, a tool is reached only through xcrun, as simctl is."""
        from support.standins import warm

        for name in names:
            (self.root / "installed" / name).touch()
            code = (
                "import sys; sys.dont_write_bytecode = False; "  # it starts thousands of times
                f"import os; sys.path.insert(0, {str(Path(__file__).parents[2])!r}); "
                f"os.environ[{FOLDER_VARIABLE!r}] = {str(self.root)!r}; "
                f"from {__name__} import run; sys.exit(run({name!r}, sys.argv[1:]))"
            )
            script = self.root / ("bin" if on_path else "installed") / name
            lines = ["#!/bin/sh", f'exec {shlex.join([sys.executable, "-c", code])} "$@"', ""]
            if name in warm.BRIEF and warm.client():
                client = shlex.join([*warm.client(), str(self.root), name])
                lines.insert(1, f'case "$*" in {warm.BRIEF[name]}) exec {client} "$@";; esac')
            script.write_text("\n".join(lines))
            script.chmod(0o755)

    def calls(self, name):
        """The argv of each call of one tool, in order."""
        file = self.root / "calls"
        every = map(json.loads, file.read_text().splitlines() if file.exists() else [])
        return [argv for tool, *argv in every if tool == name]

    def rejected(self):
        file = self.root / "rejected"
        return file.read_text() if file.exists() else ""
