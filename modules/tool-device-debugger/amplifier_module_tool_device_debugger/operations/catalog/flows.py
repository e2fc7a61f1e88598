"""Flows and reports."""

from ...core.call import AsStep, Call
from ...core.history import InJournal
from ...flows import models as flows
from ...flows.proof.models import Prove, ProveReply
from ..registry import LONG_S, OverSsh, Risk, operation, operations


@operation(
    Risk.CHANGES_STATE,
    example={"path": "flows/sign-in.flow.yaml"},
    idempotent=True,
    positional="path",
)
def save_flow(call: Call, request: flows.SaveFlow) -> flows.SavedFlow:
    """Save the last launch, and the actions and checks since then, as a flow.

    Refs become stable selectors, and secrets become variables. See topic=flow_files.
    """
    from ...flows import save

    return save.save_flow(call, request, operations())


@operation(
    Risk.CHANGES_STATE,
    example={"path": "flows/sign-in.flow.yaml"},
    timeout_s=LONG_S,
    positional="path",
    as_step=AsStep(proves=lambda step, reply: True),
    in_journal=InJournal.KEEPS_RUN | InJournal.REPLAYS,
    over_ssh=OverSsh(runs_flow=True),
)
def run_flow(call: Call, request: flows.RunFlow) -> flows.FlowReply:
    """Replay a flow, with no model, and reply as verify does.

    It stops at the first step that fails, and names its line. See topic=flow_files.
    """
    from ...flows import run

    return run.run_flow(call, request, operations())


@operation(
    Risk.CHANGES_STATE,
    example={"base": "HEAD~1"},
    timeout_s=LONG_S,
    positional="path",
    as_step=AsStep(is_allowed=False),
    in_journal=InJournal.KEEPS_RUN | InJournal.COMPARES,
    destroys_with="fresh",
)
def prove(call: Call, request: Prove) -> ProveReply:
    """Show that a check fails on the old code and passes now. Only proved is ok.

    The check is verify's parameters, a flow, or else the last verify. See topic=proof.
    """
    from ...flows.proof.operation import prove

    return prove(call, request, operations())


@operation(Risk.READ_ONLY, example={"path": "report.html"}, positional="id")
def report(call: Call, request: flows.Report) -> flows.ReportReply:
    """Render the evidence of a verify, run, flow or proof as one HTML page, or as Markdown."""
    from ...flows.report.operation import report

    return report(call, request)
