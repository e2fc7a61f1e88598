"""The coding agents that we know by name, and how each is made to speak ACP.

The LLDB plugin imports this too: 3.9 syntax, and the standard library only.
"""

from __future__ import annotations

import shutil
from typing import NamedTuple


class KnownAgent(NamedTuple):
    programs: tuple[str, ...]  # its name today, then former ones
    args: tuple[str, ...]
    npm_package: str

    def find(self, path: str | None = None) -> str | None:
        return next(filter(None, (shutil.which(name, path=path) for name in self.programs)), None)


KNOWN_AGENTS = {
    "claude-code": KnownAgent(
        ("claude-agent-acp", "claude-code-acp"), (), "@agentclientprotocol/claude-agent-acp"
    ),
    "codex": KnownAgent(("codex-acp",), (), "@agentclientprotocol/codex-acp"),
    "copilot": KnownAgent(("copilot",), ("--acp", "--stdio"), "@github/copilot"),
    "gemini": KnownAgent(("gemini",), ("--acp",), "@google/gemini-cli"),
}
