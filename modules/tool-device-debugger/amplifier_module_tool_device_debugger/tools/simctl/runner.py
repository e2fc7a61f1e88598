"""The one way to run simctl: with a real UDID, a deadline, and its failures recognised."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ...core.errors import DebuggerError
from ...core.programs import Completed, find_program, run_program
from ...core.scope import Scope
from ...core.text import one_line
from .failures import failure_of

if TYPE_CHECKING:
    from ...core.call import Call

DEFAULT_TIMEOUT_S = 60.0
_UDID = re.compile(r"[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}")


def is_udid(text: str) -> bool:
    return bool(_UDID.fullmatch(text))


def simctl_argv(
    subcommand: str, udid: str, *words: str | Path, options: Sequence[str] = ()
) -> list[str]:
    """`options` go before the UDID. simctl would take `all` or `booted` in its place; we do not."""
    if not is_udid(udid):
        raise DebuggerError(
            "invalid_input",
            f"{one_line(udid, 60)!r} is not a simulator's UDID.",
            "Pass target as an id from list_targets.",
        )
    return ["xcrun", "simctl", subcommand, *options, udid, *map(str, words)]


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
        timeout_s: float = DEFAULT_TIMEOUT_S,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        tolerate: Sequence[str] = (),
    ) -> Completed:
        """Run a subcommand on one simulator, and raise if it failed.

        A failure whose text holds one of `tolerate` is returned instead.
        """
        argv = simctl_argv(subcommand, udid, *words, options=options)
        return self._run(argv, timeout_s, stdin, env, tolerate)

    def without_device(self, *words: str, timeout_s: float = DEFAULT_TIMEOUT_S) -> Completed:
        """Run `list` or `create`, which name no simulator."""
        if not find_program("xcrun"):
            raise DebuggerError(
                "missing_tool",
                "xcrun is not on PATH, so there are no simulators here.",
                "That needs a Mac with Xcode; see doctor.",
            )
        return self._run(["xcrun", "simctl", *words], timeout_s, b"", None, ())

    def _run(
        self,
        argv: list[str],
        timeout_s: float,
        stdin: bytes,
        env: Mapping[str, str] | None,
        tolerate: Sequence[str],
    ) -> Completed:
        done = run_program(
            self.scope, argv, timeout_s=timeout_s, stdin=stdin, env={**self.env, **(env or {})}
        )
        failure = failure_of(argv[2], done)
        if failure and not any(text in done.stderr for text in tolerate):
            raise failure
        return done
