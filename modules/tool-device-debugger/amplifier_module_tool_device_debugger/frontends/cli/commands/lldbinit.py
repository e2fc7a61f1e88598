"""`device-debugger lldbinit`."""

import json
import os
import re
from pathlib import Path
from typing import Any

import click

from ....core.errors import DebuggerError, as_debugger_error
from ....core.files import read_user_file, write_atomically
from ....handoff.terms import OUR_COMMAND
from ....operations.replies import failure
from ... import lldb_plugin
from ...lldb_plugin.options import OPTIONS
from ..handoff_flags import all_settings, handoff_flags, stated_settings
from ..running import finish

_BEGIN, _END = "# >>> device-debugger >>>", "# <<< device-debugger <<<"
_MODULE = "device_debugger_lldb"
_RECORDED = ("PATH", "DEVELOPER_DIR", "DEVICE_DEBUGGER_HOME", "XDG_STATE_HOME")
_MAX_FILE_BYTES = 2**20


def _snippet(settings: dict[str, Any]) -> str:
    if settings["project"]:
        settings["project"] = str(Path(settings["project"]).expanduser().resolve())
    variables = {name: os.environ[name] for name in _RECORDED if os.environ.get(name)}
    variables |= {
        option.variable: option.spell(settings[name])
        for name, option in OPTIONS.items()
        if settings[name] != option.default
    }
    record = json.dumps({"command": OUR_COMMAND, "variables": variables})
    script = Path(lldb_plugin.__file__).with_name("load") / f"{_MODULE}.py"
    quoted = re.sub(r'([\\"`])', r"\\\1", str(script))
    return (
        f'{_BEGIN}\ncommand script import "{quoted}"\n'
        f"script {_MODULE}.commands.configure(lldb.debugger, {record!a})\n{_END}\n"
    )


def _install(snippet: str) -> str:
    """Works on bytes, so that the rest of the file stays exactly as it is."""
    file = (Path.home() / ".lldbinit").resolve()  # often a link into a repository of dotfiles
    old = read_user_file(file, _MAX_FILE_BYTES) if file.exists() else b""
    marks = list(re.finditer(rf"(?:{_BEGIN}|{_END})[ \t]*(?:\r\n?|\n|\Z)".encode(), old))
    found = [mark[0].strip().decode() for mark in marks]
    if b"\0" in old or found not in ([], [_BEGIN, _END]):
        flaw = "is not UTF-8, so lldb cannot read it" if b"\0" in old else "has unpaired markers"
        hint = f"Save it as UTF-8, with one {_BEGIN} before one {_END}, or neither."
        raise DebuggerError("invalid_input", f"{file} {flaw}. It was left as it is.", hint)
    if marks:
        new = old[: marks[0].start()] + os.fsencode(snippet) + old[marks[1].end() :]
    else:
        new = old + b"\n" * (old[-1:] not in (b"", b"\n")) + os.fsencode(snippet)
    if new == old:
        return f"{file} is up to date."
    mode = file.stat().st_mode if file.exists() else 0o600
    write_atomically(file, new)
    file.chmod(mode)
    shadows = sorted(path.name for path in Path.home().glob(".lldbinit-*"))
    warning = f" Where {' or '.join(shadows)} applies, lldb reads that instead." if shadows else ""
    return f"{file} now loads the plugin, from lldb's next start.{warning}"


@click.command("lldbinit")
@click.option("--install", is_flag=True, help="Write it into ~/.lldbinit, keeping the rest.")
@click.option("--bridge", is_flag=True, hidden=True)
@handoff_flags(for_plugin=True)
def command(install: bool, bridge: bool, **flags: Any) -> None:
    """Print the lines that load the LLDB plugin, with your PATH and these settings."""
    if bridge:
        from ...lldb_bridge import LldbBridge

        LldbBridge().run()
        return
    snippet = _snippet(all_settings(stated_settings(flags)))
    try:
        click.echo(_install(snippet) if install else snippet, nl=install)
    except (DebuggerError, OSError) as error:
        finish(failure(as_debugger_error(error)), as_json=False)
