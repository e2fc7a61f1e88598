"""Evidence that an earlier launch of the same program may have answered in this one's place."""

import contextlib
import itertools
import os
import re
from pathlib import Path

import psutil

from ..capture.capture import Capture
from ..capture.lookup import all_captures
from ..capture.window import Window
from .evidence import Evidence, Observation
from .models import VerifyReply
from .verdict import Findings, Reason

_INTERPRETER = re.compile(r"(python|pypy|node|deno|bun|ruby|perl|php|java)[\d.]*|(ba|da|z|k)?sh")
_TAKES_A_VALUE = ("-X", "-W", "-r", "--require", "--import", "--loader", "-cp", "-classpath", "-o")
_RUNNERS = ("npm", "npx", "yarn", "pnpm", "uv", "poetry", "bundle", "make", "go", "cargo", "env")


class RivalEvidence(Evidence):
    """Earlier launches with other arguments. One may hold the port that the command uses."""

    def __init__(self, seen: Observation) -> None:
        super().__init__(seen)
        self._rivals: list[Window] = []

    @property
    def gap(self) -> str | None:
        return None

    def start(self, stack: contextlib.ExitStack) -> None:
        seen, window = self.seen, self.seen.window
        if window and window.opened_at and window.capture.target.traits.runs_programs:
            rivals = [c for c in all_captures(seen.call) if _is_rival(c, window.capture)]
            self._rivals = [Window.open(rival, seen.call.scope) for rival in rivals]

    def report(self, found: Findings, reply: VerifyReply) -> None:
        seen = self.seen
        if not (self._rivals and seen.window and (seen.command or reply.steps)):
            return
        # A passed check that needs a line ties the verdict to this process.
        if any("log" in check.expect and check.lines for check in found.checks):
            return
        scope = seen.call.scope
        active = [each for each in self._rivals if each.extended(scope).has_app_lines(scope)]
        rival = (active or self._rivals)[0].capture
        assert rival.process
        named = f"an earlier launch of {rival.app.name} "
        named += f"(capture {rival.id}, pid {rival.process.pid})"
        if not seen.window.has_app_lines(scope):
            text = f"{named} is still running, and this one showed no sign of the command"
        elif active:
            text = f"{named} logged during the command, and no check shows that this one got it"
        else:
            reply.warnings.append(f"Note that {named} is still running, and may have answered.")
            return
        hint = (
            f"Call terminate with capture={rival.id}, then {seen.call.retry}. "
            "If both are meant to run, expect a line that the command makes this one log."
        )
        found.doubts.append(Reason(text, hint))


def _is_rival(other: Capture, capture: Capture) -> bool:
    return (
        other.meta.created < capture.meta.created
        and other.meta.state == "running"
        and other.meta.project == capture.meta.project
        and other.target.id == capture.target.id
        and other.facts.instance == capture.facts.instance
        and (program := _program_of(other)) is not None
        and program == _program_of(capture)
    )


def _program_of(capture: Capture) -> tuple[str, ...] | None:
    """Say what a live app runs. It is read from the process, since arguments are not stored."""
    if not (capture.process and capture.process.is_alive()):
        return None
    try:
        return _program_in(psutil.Process(capture.process.pid).cmdline())
    except psutil.Error:
        return None


def _program_in(argv: list[str]) -> tuple[str, ...]:
    """Name the executable and, where that only runs something else, its script or task."""
    if len(argv) == 1:  # a process title, or a shell line
        argv = argv[0].split()
    name, *args = argv or [""]
    name = Path(name).name.lower()
    if name in _RUNNERS:
        return name, *itertools.takewhile(lambda arg: not arg.startswith("-"), args)
    if not (interpreter := _INTERPRETER.fullmatch(name)):
        return (name,)
    for before, arg in itertools.pairwise(["", *args]):
        if arg.startswith("-") or before in _TAKES_A_VALUE:
            continue
        if before in ("-c", "-lc", "-ec") and not interpreter[1]:
            return "sh", arg.partition(" -")[0].partition(" |")[0].removesuffix(" 2>&1")
        return interpreter[1] or "sh", os.path.normpath(arg)
    return (name,)
