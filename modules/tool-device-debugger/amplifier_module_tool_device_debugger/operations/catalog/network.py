"""An app's HTTP requests."""

from ...core.call import AsStep, Call
from ...network.models import Requests, RequestsReply
from ..registry import Risk, operation


@operation(
    Risk.CHANGES_STATE,
    example={"grep": "POST"},
    idempotent=True,
    positional="id",
    as_step=AsStep(takes_capture=True, counts_lines=False),
)
def requests(call: Call, request: Requests) -> RequestsReply:
    """List an app's HTTP requests, show one whole, or write them to a HAR file.

    Launch with network to record them. Without it, an iOS app's log still gives statuses and
    errors. See topic=network.
    """
    from ...network.listing import list_requests

    return list_requests(call, request)
