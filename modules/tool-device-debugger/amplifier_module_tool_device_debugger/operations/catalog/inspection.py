"""Screenshots, videos, comparisons and audits."""

from ...core.call import AsStep, Call
from ...core.history import InFlows
from ...targets.abilities.screen import Display, VideoRecorder
from ...ui.audit.models import Audit, AuditReply
from ...ui.images import models as images
from ..registry import OverSsh, Risk, operation


@operation(
    Risk.READ_ONLY,
    example={"annotate": True},
    takes_turn=True,
    positional="path",
    in_flows=InFlows.SAVED,
)
def screenshot(call: Call, request: images.Screenshot, display: Display) -> images.ScreenshotReply:
    """Save the screen as an upright image. It needs no UI driver, except to crop or annotate.

    An image too large to show to a model comes with preview_path. To tap, use a selector, never a
    position read off an image.
    """
    from ...ui.images import screenshots

    return screenshots.screenshot(call, request, display)


@operation(
    Risk.CHANGES_STATE, example={"action": "start"}, positional="action", in_flows=InFlows.STEP
)
def record_video(
    call: Call, request: images.RecordVideo, recorder: VideoRecorder
) -> images.VideoReply:
    """Record the screen, from action=start to action=stop, or for duration_s.

    A recording also ends after 30 minutes, or when its lease expires. Its file is still written.
    """
    from ...ui.images import video

    return video.record_video(call, request, recorder)


@operation(
    Risk.READ_ONLY,
    example={"baseline": "before.png", "ignore": [{"identifier": "clock"}]},
    positional="baseline",
    in_flows=InFlows.SAVED,
    as_step=AsStep(
        proves=lambda step, reply: step.get("max_percent") is not None,
        is_unobserved=lambda step, reply: False,  # it only looks
        reads_files=lambda step: "path" in step,
    ),
)
def visual_diff(call: Call, request: images.VisualDiff) -> images.DiffReply:
    """Compare the screen, or a saved image on any OS, with a baseline, and say what changed.

    ok means only that they were compared. Pass max_percent to fail when more than that has changed.
    """
    from ...ui.images import compare

    return compare.visual_diff(call, request)


@operation(
    Risk.READ_ONLY,
    example={"what": "accessibility"},
    positional="what",
    in_flows=InFlows.STEP,
    as_step=AsStep(reads_files=lambda step: "path" in step or step.get("what") == "localization"),
    over_ssh=OverSsh(reads_project=True),
)
def audit(call: Call, request: Audit) -> AuditReply:
    """Check a screen's accessibility or layout, or a project's localization.

    ok means only that the audit ran: read findings and not_checked. With path it works on any OS.
    """
    if request.what == "localization":
        from ...ui.audit.localization import audit_localization

        return audit_localization(call, request)
    from ...ui.audit import screens

    run = screens.audit_layout if request.what == "layout" else screens.audit_accessibility
    return run(call, request)
