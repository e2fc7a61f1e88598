"""WebDriverAgent."""

from ...core.call import Call
from ...runner.contract import StartWda, WdaReply
from ...targets.abilities.runner_host import RunnerHost
from ..registry import Risk, operation


@operation(Risk.CHANGES_STATE, example={"path": "~/WebDriverAgent"}, timeout_s=600)
def start_wda(call: Call, request: StartWda, host: RunnerHost) -> WdaReply:
    """Start WebDriverAgent, which gives a phone frames and input, and a simulator real focus.

    It builds and signs `path`, starts an installed runner, or adopts `wda_url` or one that is up
    on the phone. It runs as a job: after a timeout, call again to go on waiting.
    """
    from ...runner import starting

    return starting.start_wda(call, request, host)
