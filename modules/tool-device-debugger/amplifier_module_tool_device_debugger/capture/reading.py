"""`logs` and `details`."""

from ..core import details
from ..core.call import Call
from ..core.contract import reply_size
from ..core.errors import DebuggerError
from ..core.jobs import job
from ..core.log.format import TEXT_FILE
from ..core.log.reader import LogReader
from ..core.redaction import require_redactor
from .contract import Details, Logs, LogsReply, PageReply
from .finding import require_capture
from .levels import at_least
from .paging import read_page

_ENVELOPE_BYTES = 240


def read_logs(call: Call, request: Logs) -> LogsReply:
    capture = require_capture(call, request.capture, request.target).synced(call.scope)[0]
    state = capture.describe() + (f", but {capture.degraded}" if capture.degraded else "")
    path = str(capture.job.log_path)
    budget = call.max_bytes - _ENVELOPE_BYTES - reply_size([state, path])
    keep = at_least(request.level) if request.level else None
    with capture.job.log(call.scope) as log:
        page = read_page(log, request, require_redactor(capture.job.folder), budget, keep)
    return LogsReply(
        summary=f"{page.summary}; {state}.",
        capture=capture.id,
        state=capture.status,
        lines=page.lines,
        cursor=page.cursor,
        more=page.more,
        log_path=path if page.has_cut_line else None,
    )


def read_details(call: Call, request: Details) -> PageReply:
    area = details.AREA if request.id.startswith(details.PREFIX) else job.AREA
    folder = call.store.entry(area, request.id)
    if not (folder / TEXT_FILE).is_file():
        raise DebuggerError(
            "not_found",
            f"Nothing is stored under {request.id}.",
            "Pass the details id from a reply; prune may have removed an old one.",
        )
    path = str(folder / TEXT_FILE)
    budget = call.max_bytes - _ENVELOPE_BYTES - reply_size(path)
    with LogReader(folder, call.scope) as log:
        page = read_page(log, request, require_redactor(folder), budget)
    return PageReply(
        summary=f"{page.summary}.",
        lines=page.lines,
        cursor=page.cursor,
        more=page.more,
        log_path=path if page.has_cut_line else None,
    )
