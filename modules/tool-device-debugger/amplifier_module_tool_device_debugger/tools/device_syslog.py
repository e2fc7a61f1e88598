"""Records of a phone's syslog relay: `May 24 15:54:52 host process(sender)[pid] <Level>: text`."""

import re
from dataclasses import dataclass

_HEAD = re.compile(
    r"^\0?[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d(?:\.\d+)? \S+ "
    r"(?P<process>[^\n\[]{1,255}?)(?:\((?P<sender>[^()\n]*)\))?\[(?P<pid>\d{1,10})\]"
    r"(?: \([^\n]{0,500}?\))? <(?P<level>[A-Za-z]+)>: ?",
)


@dataclass(frozen=True)
class SyslogRecord:
    process: str
    sender: str | None  # the image that logged it
    pid: int
    level: str
    message: str  # may span lines


def read_record(text: str) -> SyslogRecord | None:
    """One whole record, as the relay frames it. Its message may quote other records."""
    head = _HEAD.match(text)
    if head is None:
        return None
    message = text[head.end() :].rstrip("\r\n\0")
    return SyslogRecord(head["process"], head["sender"], int(head["pid"]), head["level"], message)
