"""The settings for handing a stop to a coding agent. Each is also a flag and a variable.

A project's file cannot hold them, since they say what an agent may do to that project.
"""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from typing import Any, NamedTuple

_YES, _NO = ("on", "true", "yes", "1"), ("off", "false", "no", "0")
_MAX_TIMEOUT_S = 86400


class Option(NamedTuple):
    name: str
    default: Any
    help: str
    choices: tuple[str, ...] = ()
    is_for_plugin: bool = False

    @property
    def variable(self) -> str:
        return "DEVICE_DEBUGGER_AGENT" + ("" if self.name == "agent" else f"_{self.name.upper()}")

    @property
    def is_switch(self) -> bool:
        return isinstance(self.default, bool)

    def parse(self, text: str, origin: str = "") -> Any:
        """Read a value from text. Raise ValueError with a message for the user."""
        word = text.strip().lower()
        if self.is_switch:
            if word in _YES + _NO:
                return word in _YES
            wanted = "on or off"
        elif self.choices:
            if word in self.choices:
                return word
            wanted = " or ".join(self.choices)
        elif isinstance(self.default, float):
            if word.replace(".", "", 1).isdecimal() and 0 < float(word) <= _MAX_TIMEOUT_S:
                return float(word)
            wanted = f"a number of seconds, above 0 and up to {_MAX_TIMEOUT_S}"
        else:
            return text.strip()
        raise ValueError(f"{origin or self.name} must be {wanted}, not {text[:40]!r}.")

    def spell(self, value: Any) -> str:
        if self.is_switch:
            return "on" if value else "off"
        return f"{value:g}" if isinstance(value, float) else str(value)


OPTIONS = {
    option.name: option
    for option in (
        Option("agent", "", "claude-code, codex, copilot, gemini, or an ACP command line."),
        Option("tools", True, "Give the agent the debugger's operations."),
        Option("control", False, "Let it step, continue and set breakpoints."),
        Option("write", False, "Let it change the project's files."),
        Option("permissions", "auto", "Who answers its requests.", ("auto", "prompt")),
        Option("timeout", 300.0, "The seconds that one answer may take."),
        Option("project", "", "The folder it may read. Default: the stopped code's project."),
        Option("log", False, "Record everything that is exchanged with it."),
        Option("persist", True, "Keep one conversation across questions.", is_for_plugin=True),
        Option("autoserve", False, "Run serve when lldb starts.", is_for_plugin=True),
    )
}


def resolve(stated: Mapping[str, Any], variables: Mapping[str, str]) -> dict[str, Any]:
    """Return every setting: as stated, else from its variable, else its default."""
    settings = dict(stated)
    for name, option in OPTIONS.items():
        if name not in settings:
            text = variables.get(option.variable)
            settings[name] = option.parse(text, option.variable) if text else option.default
    return settings


def split_flags(line: str) -> tuple[dict[str, Any], str]:
    """Split off the leading flags. The rest stays as typed: it is not shell syntax."""
    flags: dict[str, Any] = {}
    rest = line.strip()

    def take_word() -> str:
        nonlocal rest
        lexer = shlex.shlex(rest, posix=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        word = lexer.get_token() or ""
        rest = lexer.instream.read().strip()  # type: ignore[call-arg]
        return word

    while rest.startswith("--"):
        name, has_value, value = take_word()[2:].partition("=")
        option = OPTIONS.get(name.removeprefix("no-"))
        if not name:
            break
        if name == "dry-run":
            flags["dry_run"] = True
        elif option is None or (name != option.name and (has_value or not option.is_switch)):
            raise ValueError(f"There is no flag --{name}. `agent config` lists the settings.")
        elif option.is_switch and not has_value:
            flags[option.name] = name == option.name
        else:
            flags[name] = option.parse(value if has_value else take_word(), f"--{name}")
    return flags, rest
