"""The log's format.

`output.log` holds the lines as the app wrote them. `output.index` has a header, then one fixed-size
record per batch of lines, so any line is a binary search away. Text is written before its record,
and readers trust only the index, so they never see half a line.
"""

import struct
from enum import IntEnum
from typing import NamedTuple

TEXT_FILE = "output.log"
INDEX_FILE = "output.index"
VERSION = 1
MAGIC = b"DDLOGIDX"
HEADER = struct.Struct("<8sI20x")
RECORD = struct.Struct("<QQdBB?H3x")
CONTINUES_AT = struct.calcsize("<QQdBB?")  # where a record has `continues`
MAX_CONTINUES = 2**16 - 1
MARKER_PREFIX = "[device-debugger] "


class Kind(IntEnum):
    APP = 0
    SYSTEM = 1  # logged in the app's process by a framework
    NOTE = 2  # ours
    GAP = 3  # ours: lines may be missing here

    @property
    def is_marker(self) -> bool:
        return self >= Kind.NOTE


class Level(IntEnum):
    UNKNOWN = 0  # the channel has no levels
    DEBUG = 1
    INFO = 2
    DEFAULT = 3
    WARNING = 4
    ERROR = 5
    FAULT = 6


class Batch(NamedTuple):
    last_line: int
    end_offset: int
    time: float
    kind: int
    level: int
    has_event_time: bool  # otherwise `time` is when we received it
    # If the first line is the rest of one that we ended after a pause: how many lines back that is.
    continues: int = 0


START = Batch(0, 0, 0.0, 0, 0, False)
