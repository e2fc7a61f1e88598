"""The plugin's lldb commands."""

from __future__ import annotations

import json
import shlex
import sys
from collections.abc import Callable
from typing import Any

import lldb

from ...debug.handoff.agents import KNOWN_AGENTS
from .options import OPTIONS, split_flags
from .plugin import Plugin, Problem

# Xcode runs all of its debuggers in one Python.
_plugins: dict[int, Plugin] = {}
_modules: dict[int, str] = {}
_ASK_HELP = (
    "Ask the coding agent about this stop: ask [FLAGS] QUESTION. "
    "lldb evaluates what is between backticks, unless each has a backslash before it."
)
_AGENT_USAGE = "agent status|start|reset|stop|off|last|log [clear]|config [NAME [VALUE]]|allow|deny"


def register(debugger: Any, module: str) -> None:
    """Add the commands to an lldb. `module` is the name under which it imported us."""
    number = debugger.GetID()
    if number not in _plugins:
        _plugins[number] = Plugin(lldb.SBDebugger.FindDebuggerWithID(number))
    _modules[number] = module
    _add(debugger, "ask", _ask, _ASK_HELP)
    _add(debugger, "why", _why, "Ask the coding agent why the process stopped here: why [FLAGS]")
    _add(debugger, "serve", _serve, "Offer this process to MCP clients: serve [--control|stop]")
    _add(debugger, "agent", _agent, f"The conversation and its settings: {_AGENT_USAGE}")
    _add_one_offs(debugger)


def configure(debugger: Any, recorded: str) -> None:
    """Apply what `lldbinit` recorded: how to run device-debugger, PATH, and the settings."""
    plugin = _plugins[debugger.GetID()]
    record = json.loads(recorded)
    plugin.command, plugin.recorded = record["command"], record["variables"]
    _add_one_offs(debugger)
    try:
        if plugin.settings({})["autoserve"]:
            plugin.serve(plugin.settings({}))
    except (Problem, ValueError) as problem:
        print(f"device-debugger: {problem}")


def _add_one_offs(debugger: Any) -> None:
    path = _plugins[debugger.GetID()].variables["PATH"]
    for name, agent in KNOWN_AGENTS.items():
        if agent.find(path):
            _add(debugger, name, _one_off(name), f"Ask {name} once, outside the conversation.")


def _add(debugger: Any, name: str, action: Callable[[Plugin, str], None], text: str) -> None:
    def run(debugger: Any, line: str, result: Any, _: Any) -> None:
        try:
            action(_plugins[debugger.GetID()], line)
        except (Problem, ValueError) as problem:
            result.SetError(str(problem))

    module, function = _modules[debugger.GetID()], f"run_{name.replace('-', '_')}"
    setattr(sys.modules[module], function, run)
    line = f"command script add --overwrite -f {module}.{function} -h {shlex.quote(text)} {name}"
    debugger.GetCommandInterpreter().HandleCommand(line, lldb.SBCommandReturnObject())


def _ask(plugin: Plugin, line: str) -> None:
    flags, question = split_flags(line)
    if not question:
        raise Problem("Ask something, as in: ask where is customer set? Or just say: why")
    plugin.ask(question, plugin.settings(flags))


def _why(plugin: Plugin, line: str) -> None:
    flags, rest = split_flags(line)
    plugin.ask(rest and f"Why {rest}", plugin.settings(flags))


def _one_off(name: str) -> Callable[[Plugin, str], None]:
    def ask_once(plugin: Plugin, line: str) -> None:
        flags, question = split_flags(line)
        plugin.ask(question, plugin.settings({**flags, "agent": name, "persist": False}))

    return ask_once


def _serve(plugin: Plugin, line: str) -> None:
    flags, rest = split_flags(line)
    if flags.keys() - {"control", "project"} or rest not in ("", "stop"):
        raise Problem("Usage: serve [--control] [--project FOLDER], or serve stop")
    if rest:
        plugin.stop_serving()
    else:
        plugin.serve(plugin.settings(flags))


def _agent(plugin: Plugin, line: str) -> None:
    verb, _, rest = line.strip().partition(" ")
    rest = rest.strip()
    if verb == "config":
        _config(plugin, rest)
    elif verb in ("start", "reset"):
        flags, extra = split_flags(rest)
        if extra or "dry_run" in flags:
            raise Problem(f"Usage: agent {verb} [FLAGS]")
        plugin.config.update(flags, persist=True)
        plugin.begin(verb, plugin.settings({}))
    elif (verb, rest) == ("log", "clear"):
        plugin.tell("clear_log")
    elif rest or verb not in ("", "status", "stop", "off", "last", "log", "allow", "deny"):
        raise Problem(f"Usage: {_AGENT_USAGE}")
    elif verb in ("allow", "deny"):
        plugin.answer(verb == "allow")
    elif verb == "off":
        plugin.config["persist"] = False
        plugin.tell("stop")
    else:
        plugin.tell(verb or "status")


def _config(plugin: Plugin, line: str) -> None:
    name, _, text = line.partition(" ")
    if name and name not in OPTIONS:
        raise Problem(f"There is no setting {name}. They are: {', '.join(OPTIONS)}.")
    if text := text.strip():
        words = shlex.split(text)
        plugin.config[name] = OPTIONS[name].parse(words[0] if len(words) == 1 else text)
    settings = plugin.settings({})
    for option in [OPTIONS[name]] if name else OPTIONS.values():
        value = option.spell(settings[option.name]) or "(not set)"
        print(f"{option.name:<12}{value:<12}  {option.help}")
