"""What `command script import` loads. `device-debugger lldbinit` prints the lines for that."""

from __future__ import annotations

import importlib
import sys
import types
from pathlib import Path
from typing import Any

# The package under another name, without its __init__, which needs more than lldb's Python has.
_PACKAGE = "device_debugger_in_lldb"
sys.modules[_PACKAGE] = types.ModuleType(_PACKAGE)
sys.modules[_PACKAGE].__path__ = [str(Path(__file__).resolve().parents[3])]
commands = importlib.import_module(f"{_PACKAGE}.frontends.lldb_plugin.commands")


def __lldb_init_module(debugger: Any, _: Any) -> None:
    commands.register(debugger, __name__)
