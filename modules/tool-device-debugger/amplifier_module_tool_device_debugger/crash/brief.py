"""The brief that goes, unasked, into any reply that notices a dead app."""

from ..capture.record import Capture
from ..core.call import Call
from ..core.text import cut
from .contract import CrashBrief

_LAST_LINES = 5


def brief_for(call: Call, capture: Capture) -> CrashBrief | None:
    """None unless the app died: a clean exit or a termination is no crash."""
    ending = capture.ending
    if ending is None or not ending.is_abnormal:
        return None
    mask = capture.mask
    with capture.job.log() as log:
        last = log.last(_LAST_LINES, keep=lambda line: not line.kind.is_marker)
    return CrashBrief(
        process=capture.app.name,
        reason=ending.describe(),
        signal=ending.signal,
        exit_code=ending.exit_code,
        last_lines=[(line.number, cut(mask(line.text), 160)) for line in last],
    )
