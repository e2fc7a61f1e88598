"""What every route to a phone shares: its faults and their remedies, its files, its syslog."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from ..core.errors import Code, DebuggerError
from ..core.text import one_line

# For each cause: the error code, the words that follow the phone's name, and the next step.
_FAULTS: dict[str, tuple[Code, str, str]] = {
    "no_usbmuxd": (
        "not_ready",
        "cannot be reached, because usbmuxd does not answer",
        "On Linux, install usbmuxd and plug the phone in, which starts it. "
        "If USBMUXD_SOCKET_ADDRESS is set, check it and any SSH forward behind it.",
    ),
    "absent": (
        "not_ready",
        "is not connected",
        "Plug it in with a data cable and unlock it; doctor says what USB can see.",
    ),
    "unplugged": (
        "not_ready",
        "was unplugged or restarted before it answered",
        "Reconnect it, check whether the step took effect, and repeat it if not.",
    ),
    "dropped": (
        "tool_failed",
        "closed the connection before it answered",
        "Unlock it and try again. If it recurs, replug or restart the phone.",
    ),
    "connecting": ("busy", "is still connecting", "Keep it unlocked and try again in a moment."),
    "recovery": (
        "not_ready",
        "is in recovery or restore mode",
        "Let it finish, or restart it into iOS.",
    ),
    "unpaired": (
        "not_ready",
        "is not paired with this computer",
        "Unlock it and call device_info, which makes it ask; then tap Trust on the phone.",
    ),
    "untrusted": (
        "not_ready",
        "does not trust this computer yet",
        "Tap Trust on the phone and enter its passcode, then repeat the call.",
    ),
    "trust_denied": (
        "denied",
        "was told not to trust this computer",
        "Unplug it, plug it in again, and tap Trust this time.",
    ),
    "managed": (
        "denied",
        "is managed, and its profile forbids this",
        "Ask whoever manages the phone, or use another.",
    ),
    "locked": (
        "not_ready",
        "is locked",
        "Unlock it and try again. Auto-Lock set to Never keeps it so while you work.",
    ),
    "developer_mode_off": (
        "not_ready",
        "has Developer Mode off",
        "Turn it on in Settings > Privacy & Security, or call enable_developer_mode. "
        "Either restarts the phone.",
    ),
    "passcode_set": (
        "denied",
        "has a passcode, so iOS lets only its user turn Developer Mode on",
        "The switch now shows in Settings > Privacy & Security > Developer Mode. Turn it on, "
        "let the phone restart, and confirm there. The passcode can stay.",
    ),
    "no_image": (
        "not_ready",
        "has no developer disk image mounted",
        "Unlock it and call mount_ddi. Every restart of the phone unmounts the image.",
    ),
    "image_unavailable": (
        "tool_failed",
        "could not get a developer disk image for its version of iOS",
        "The image comes from GitHub, and on iOS 17+ its ticket from Apple: check the internet "
        "connection. Opening Xcode's Devices window with the phone attached mounts one too.",
    ),
    "no_tunnel": (
        "unsupported",
        "offers no tunnel that works without root, as iOS 17.0 to 17.3 do not",
        "Update it to iOS 17.4 or later. Logs, apps, files and crash reports need no tunnel.",
    ),
    "tunnel_stuck": ("tool_failed", "did not answer through its tunnel", "Restart the phone."),
    "no_service": (
        "unsupported",
        "does not offer a service that this needs",
        "doctor checks Developer Mode and the disk image; otherwise this iOS lacks it.",
    ),
    "not_installed": (
        "not_found",
        "does not have that app",
        "apps lists what is installed, and install adds to it.",
    ),
    "untrusted_developer": (
        "not_ready",
        "will not run the app: its developer is not trusted, or its signature is not valid",
        "On the phone, trust the developer in Settings > General > VPN & Device Management. "
        "If that is done, the profile may have expired: build and install again.",
    ),
    "signing": (
        "tool_failed",
        "rejected the app's signature",
        "Build it for a device with a team whose profile lists this phone; "
        "doctor checks identities and profiles.",
    ),
    "app_limit": (
        "denied",
        "already has as many apps as a free account may install",
        "Uninstall another app that was signed with a free account.",
    ),
    "no_space": ("tool_failed", "is out of storage", "Free some space on it and try again."),
    "no_file": ("not_found", "has no such file", "List its folder to see what is there."),
    "no_container": (
        "denied",
        "will not open that app's files",
        "Only apps signed for development share their container.",
    ),
    "no_focus": (
        "not_ready",
        "did not report its accessibility elements",
        "Wake and unlock it, bring the app to the front, and try again; screenshot shows it.",
    ),
    "failed": ("tool_failed", "refused or failed", "doctor checks the phone's state."),
}

# Apple's words for the same causes, whichever tool passes them on. The first match wins.
_WORDING = {
    "locked": r"could not be, unlocked|device is (?:passcode |currently )?locked|DeviceLocked",
    "developer_mode_off": r"Developer Mode is (?:disabled|not enabled|turned off)",
    "no_image": r"developer disk image (?:could not be|is not) mounted",
    "untrusted_developer": r"not been explicitly trusted",
    "app_limit": r"maximum number of (?:installed )?apps",
    "signing": r"ApplicationVerificationFailed|valid provisioning profile|code signature"
    r"|profile has expired|integrity could not be verified",
    "no_space": r"not enough (?:disk |storage )?space|NO_SPACE_LEFT|No space left",
    "not_installed": r"is not installed|is unknown to FrontBoard",
    "unpaired": r"must be paired|is not paired",
    "connecting": r"device is busy",
    "unplugged": r"device (?:was )?disconnected|connection was (?:interrupted|invalidated)",
    "absent": r"device was not found|unable to locate a device",
}


# `May 24 15:54:52 host process(sender)[pid] <Level>: text`
_SYSLOG_HEAD = re.compile(
    r"^\0?[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d(?:\.\d+)? \S+ "
    r"(?P<process>[^\n\[]{1,255}?)(?:\((?P<sender>[^()\n]*)\))?\[(?P<pid>\d{1,10})\]"
    r"(?: \([^\n]{0,500}?\))? <(?P<level>[A-Za-z]+)>: ?",
)


class PhoneFault(DebuggerError):
    """A phone's failure, with its remedy. `cause` lets a caller try another route, or wait."""

    def __init__(self, cause: str, phone: str = "The phone", detail: str = "") -> None:
        code, what, hint = _FAULTS[cause]
        said = f": {one_line(detail, 400).rstrip('.')}" if detail else ""
        super().__init__(code, f"{one_line(phone)} {what}{said}.", hint)
        self.cause = cause


class RemoteFile(NamedTuple):
    path: str  # from /
    kind: Literal["file", "folder", "link"]
    size: int
    modified: float


class PhoneFiles(ABC):
    """Files on a phone, by any route: an app's container, or the crash reports."""

    @abstractmethod
    def level(self, paths: list[str]) -> list[RemoteFile]:
        """List what is in each of these folders. A file's path lists that file."""

    @abstractmethod
    def pull(self, copies: Mapping[str, Path]) -> None: ...

    @abstractmethod
    def push(self, copies: Mapping[str, Path]) -> None: ...

    def walk(self, path: str) -> Iterator[RemoteFile]:
        folders = [path]
        while folders:
            found = self.level(folders)
            yield from found
            folders = [file.path for file in found if file.kind == "folder"]


@dataclass(frozen=True)
class SyslogRecord:
    process: str
    sender: str | None  # the image that logged it
    pid: int
    level: str
    message: str  # may span lines


def cause_in(text: str) -> str:
    """Return the cause that a tool's message names, or "failed" if it names no known one."""
    named = (cause for cause, words in _WORDING.items() if re.search(words, text, re.IGNORECASE))
    return next(named, "failed")


def read_record(text: str) -> SyslogRecord | None:
    """Parse one record of the syslog relay. Its message may quote other records."""
    head = _SYSLOG_HEAD.match(text)
    if head is None:
        return None
    message = text[head.end() :].rstrip("\r\n\0")
    return SyslogRecord(head["process"], head["sender"], int(head["pid"]), head["level"], message)
