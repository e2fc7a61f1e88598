"""The full text behind a summary, kept as a log so that `details` pages it like any other."""

from .log.writer import LogWriter
from .store import Store

AREA = "details"
PREFIX = "d"
_BATCH_LINES = 2000


def save_details(store: Store, text: str) -> str:
    """Store text and return its id. A job's log needs no copy: the job's id serves."""
    folder = store.new_entry(AREA, PREFIX)
    lines = text.removesuffix("\n").encode(errors="replace").split(b"\n")
    writer = LogWriter(folder)
    try:
        for start in range(0, len(lines), _BATCH_LINES):
            writer.append(b"\n".join(lines[start : start + _BATCH_LINES]) + b"\n")
    finally:
        writer.close()
    return folder.name
