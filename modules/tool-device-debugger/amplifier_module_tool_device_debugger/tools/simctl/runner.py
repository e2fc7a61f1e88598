"""The one way to run simctl: with a real UDID and a deadline, and with its failures explained."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ...core.errors import Code, DebuggerError
from ...core.programs import Completed, find_program, run_program
from ...core.scope import Scope
from ...core.text import one_line

if TYPE_CHECKING:
    from ...core.call import Call

# simctl exits with the error's code modulo 256, which can be 0, so the header decides.
_HEADER = re.compile(r"^An error was encountered processing the command \(.*\):?", re.MULTILINE)

_KNOWN: list[tuple[str, Code, str]] = [
    (
        'unable to find utility "simctl"',
        "missing_tool",
        "The selected developer folder is not a full Xcode; doctor gives the fix.",
    ),
    ("xcrun: error: ", "missing_tool", "Xcode is not set up; doctor gives the fix."),
    ("xcode-select: ", "missing_tool", "Xcode is not set up; doctor gives the fix."),
    # Followed by "license agreements", or by "and Apple SDKs license".
    ("not agreed to the Xcode", "not_ready", "A person must run: sudo xcodebuild -license accept"),
    ("Invalid device:", "not_found", "That simulator is gone; list_targets shows the others."),
    ("current state: Shutdown", "not_ready", "The simulator is shut down: call boot."),
    ("current state: Booted", "not_ready", "The simulator is running: call shutdown first."),
    ("current state: ", "busy", "The simulator is starting or stopping; try again shortly."),
    (
        "FBSOpenApplicationServiceErrorDomain",
        "tool_failed",
        "Check with apps that it is installed, and that it was built for the simulator.",
    ),
    (
        "Host recording is already in progress",
        "busy",
        "Stop the other recording. If there is none, a killed recorder left its lock: "
        "quit SimStreamProcessorService in Activity Monitor.",
    ),
    (
        "Timeout waiting for screen surfaces",
        "not_ready",
        "The simulator has no screen yet: try again, or call shutdown and then boot.",
    ),
]
_GENERAL_HINT = "Its output is in this reply. If the simulator seems stuck: shutdown, then boot."

_TIMEOUT_S = 60.0
_UDID = re.compile(r"[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}")


@dataclass(frozen=True)
class Simctl:
    scope: Scope
    env: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, call: "Call") -> Self:
        return cls(call.scope, call.tool_env)

    def on(
        self,
        subcommand: str,
        udid: str,
        *words: str | Path,
        options: Sequence[str] = (),
        timeout_s: float = _TIMEOUT_S,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        tolerate: Sequence[str] = (),
    ) -> Completed:
        """Run a subcommand on one simulator, and raise if it failed.

        A failure whose text holds one of `tolerate` is returned instead.
        """
        argv = simctl_argv(subcommand, udid, *words, options=options)
        env = {**self.env, **(env or {})}
        done = run_program(self.scope, argv, timeout_s=timeout_s, stdin=stdin, env=env)
        return _checked(subcommand, done, tolerate)

    def without_device(self, *words: str, timeout_s: float = _TIMEOUT_S) -> Completed:
        """Run `list` or `create`, which name no simulator."""
        if not find_program("xcrun"):
            raise DebuggerError(
                "missing_tool",
                "xcrun is not on PATH, so there are no simulators here.",
                "That needs a Mac with Xcode; see doctor.",
            )
        argv = ["xcrun", "simctl", *words]
        return _checked(words[0], run_program(self.scope, argv, timeout_s=timeout_s, env=self.env))


def failure_of(subcommand: str, done: Completed) -> DebuggerError | None:
    header = _HEADER.search(done.stderr)
    if not header and not done.exit_code:
        return None
    said = done.stderr[header.end() :].strip() or header[0] if header else done.stderr
    code, hint = next(
        ((code, hint) for text, code, hint in _KNOWN if text in done.stderr),
        ("tool_failed", _GENERAL_HINT),
    )
    cause = one_line(said, 300).rstrip(".") or f"it exited with code {done.exit_code}"
    message = f"simctl {subcommand} failed: {cause}."
    return DebuggerError(code, message, hint, output=done.output_tail.strip())


def unreadable(subcommand: str, output: str) -> DebuggerError:
    return DebuggerError(
        "tool_failed",
        f"simctl {subcommand} printed something that could not be read.",
        "Try again; if it persists, report it with your Xcode version and this output.",
        output=one_line(output, 400),
    )


def is_udid(text: str) -> bool:
    return bool(_UDID.fullmatch(text))


def simctl_argv(
    subcommand: str, udid: str, *words: str | Path, options: Sequence[str] = ()
) -> list[str]:
    """Build the argv, with `options` before the UDID. Refuses simctl's `all` and `booted`."""
    if not is_udid(udid):
        raise DebuggerError(
            "invalid_input",
            f"{one_line(udid, 60)!r} is not a simulator's UDID.",
            "Pass target as an id from list_targets.",
        )
    return ["xcrun", "simctl", subcommand, *options, udid, *map(str, words)]


def _checked(subcommand: str, done: Completed, tolerate: Sequence[str] = ()) -> Completed:
    failure = failure_of(subcommand, done)
    if failure and not any(text in done.stderr for text in tolerate):
        raise failure
    return done
