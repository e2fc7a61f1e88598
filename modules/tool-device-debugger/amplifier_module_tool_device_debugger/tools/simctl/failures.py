"""Telling whether simctl failed, and what to do about it."""

import re

from ...core.errors import Code, DebuggerError
from ...core.programs import Completed
from ...core.text import one_line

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
