"""WebDriverAgent."""

from ...core.call import Call
from ...manage.models import StartWda, WdaReply
from ...targets.abilities.screen import RunnerHost
from ..registry import Risk, operation


@operation(Risk.CHANGES_STATE, example={"path": "~/WebDriverAgent"}, timeout_s=600)
def start_wda(call: Call, request: StartWda, host: RunnerHost) -> WdaReply:
    """Start WebDriverAgent, for frames and input on a phone, or keyboard focus on a simulator.

    It builds and signs the checkout at `path`, starts an installed runner, or uses one that is
    already running, at `wda_url` or on the phone. It runs as a job: after a timeout, call again to
    keep waiting.
    """
    from ...manage.wda import start

    return start.start_wda(call, request, host)
