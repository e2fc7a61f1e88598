"""Finding LLVM's programs: inside Xcode, on PATH, or under a versioned name such as lldb-dap-19."""

import os
from collections.abc import Mapping
from pathlib import Path

from ..core.errors import DebuggerError
from ..core.programs import find_program, run_program
from ..core.scope import Scope

_FORMER_NAMES = {"lldb-dap": "lldb-vscode"}  # renamed in LLVM 18


def find_llvm(scope: Scope, name: str, env: Mapping[str, str] | None = None) -> str | None:
    """Xcode's copy comes first, because only that one understands Swift."""
    for spelling in filter(None, (name, _FORMER_NAMES.get(name))):
        if found := _in_xcode(scope, spelling, env) or find_program(spelling) or _newest(spelling):
            return found
    return None


def require_llvm(scope: Scope, name: str, env: Mapping[str, str] | None = None) -> str:
    if found := find_llvm(scope, name, env):
        return found
    package = "lldb" if name.startswith("lldb") else "llvm"
    raise DebuggerError(
        "missing_tool",
        f"{name} was not found.",
        f"On a Mac, install Xcode 16 or later; on Linux, install the {package} package.",
    )


def _in_xcode(scope: Scope, name: str, env: Mapping[str, str] | None) -> str | None:
    if not (xcrun := find_program("xcrun")):
        return None
    done = run_program(scope, [xcrun, "--find", name], timeout_s=30, env=env)
    path = done.stdout.strip()
    return path if done.exit_code == 0 and os.access(path, os.X_OK) else None


def _newest(name: str) -> str | None:
    versions = [
        (int(version), str(path))
        for folder in filter(None, os.get_exec_path())
        for path in Path(folder).glob(f"{name}-[0-9]*")
        if (version := path.name.removeprefix(f"{name}-")).isdecimal() and os.access(path, os.X_OK)
    ]
    return max(versions, key=lambda found: found[0])[1] if versions else None
