"""Waiting for a running app or a job to answer."""

from ....build.models import AwaitedReply
from ....core.call import AsStep, Call
from ....core.history import InFlows
from ....manage.models import (
    InputReply,
    SendInput,
    Wait,
)
from ...registry import Risk, operation


@operation(
    Risk.READ_ONLY,
    example={"match": "Signed in", "since": 120},
    positional="match",
    in_flows=InFlows.SAVED,
    as_step=AsStep(proves=lambda step, reply: True, takes_capture=True, waits_for_line=True),
)
def wait(call: Call, request: Wait) -> AwaitedReply:
    """Block until a line matches, the app ends, or timeout_s passes.

    With job, it waits for a build, test or clean instead, and returns that operation's reply.
    """
    if request.job:
        from ....build.runs import wait_for_job

        return AwaitedReply(**dict(wait_for_job(call, request.job)))
    from ....manage.wait import wait

    return AwaitedReply(**dict(wait(call, request)))


@operation(
    Risk.CHANGES_STATE,
    example={"text": "yes"},
    positional="text",
    in_flows=InFlows.SAVED,
    as_step=AsStep(
        proves=lambda step, reply: bool(step.get("match")),
        is_unobserved=lambda step, reply: not reply.get("lines") and reply["state"] == "running",
        takes_capture=True,
    ),
)
def send_input(call: Call, request: SendInput) -> InputReply:
    """Type a line at a host program's prompt (its stdin), and return what it prints in answer.

    It waits for match, or else up to settle_s for any line, and then for a pause. With
    submit=false it sends bare keys: the characters U+0003 and U+0004 are Ctrl-C and Ctrl-D.
    """
    from ....manage.input import send_input

    return send_input(call, request)
