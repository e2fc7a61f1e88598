"""OpenSSH's command line, and what its failures mean."""

import re
from dataclasses import dataclass

from ..core.errors import Code, DebuggerError
from ..core.text import one_line

# These override the user's SSH configuration, which decides everything else.
_OPTIONS = (
    "BatchMode=yes",
    "StrictHostKeyChecking=yes",
    "ConnectTimeout=15",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=3",
    "ClearAllForwardings=yes",
    "RemoteCommand=none",
    "ControlPersist=no",
    "LogLevel=ERROR",
)
_FAILURES: tuple[tuple[str, Code, str, str], ...] = (
    (
        "IDENTIFICATION HAS CHANGED|has changed and you have requested|REVOKED HOST KEY",
        "denied",
        "The host key of {host} has changed, so nothing was sent to it.",
        "Ask the user to find out why. If the Mac was reinstalled, ssh-keygen -R forgets the key.",
    ),
    (
        "Host key verification failed",
        "denied",
        "The host key of {host} is not known yet.",
        "Ask the user to run ssh {host} once in a terminal, and check the fingerprint.",
    ),
    (
        r"Permission denied \(|Too many authentication failures",
        "denied",
        "{host} accepted none of the SSH keys, and a password cannot be asked for.",
        "Use ssh-copy-id {host}; a key with a passphrase must be in ssh-agent.",
    ),
    (
        "Could not resolve hostname",
        "not_found",
        "The name {host} could not be resolved.",
        "Check ssh_host against the Mac's name, or the Host entry in ~/.ssh/config.",
    ),
    (
        "connect to host|Connection (timed out|closed|reset)|kex_exchange_identification",
        "not_ready",
        "{host} cannot be reached: {said}",
        "Check that the Mac is awake and on the network, with Remote Login on.",
    ),
)


@dataclass(frozen=True)
class Ssh:
    host: str  # [user@]name[:port], which the settings have checked
    config: str | None = None

    def argv(self, control_path: str, is_master: bool) -> list[str]:
        """Return ssh's argv, less the remote command. Other sessions share the master's link."""
        argv = ["ssh", "-T", *(["-F", self.config] if self.config else [])]
        for option in (*_OPTIONS, f"ControlMaster={'yes' if is_master else 'no'}"):
            argv += ["-o", option]
        argv += ["-S", control_path.replace("%", "%%")]
        destination = self.host
        if destination.count(":") == 1:
            destination, port = destination.split(":")
            argv += ["-p", port]
        return [*argv, "--", destination]

    def failure(self, stderr: str) -> DebuggerError:
        said = one_line(stderr.strip().rpartition("\n")[2]) or "it gave no reason"
        for pattern, code, message, hint in _FAILURES:
            if re.search(pattern, stderr):
                words = {"host": self.host, "said": said}
                return DebuggerError(code, message.format(**words), hint.format(**words))
        return DebuggerError(
            "tool_failed",
            f"The SSH session with {self.host} ended: {said}",
            f"Check that ssh {self.host} true works in a terminal, with no prompt.",
        )
