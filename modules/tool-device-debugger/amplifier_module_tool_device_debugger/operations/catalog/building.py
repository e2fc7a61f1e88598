"""Building and testing Xcode projects."""

from ...build import models
from ...core.call import Call
from ..registry import Risk, operation

WAIT_S = 600


@operation(Risk.READ_ONLY, example={})
def changes(call: Call, request: models.Changes) -> models.ChangesReply:
    """Say whether a build and a pod install are needed, and why. It runs no xcodebuild."""
    from ...build.builder import project_builder

    return project_builder(call).changes(request)


@operation(
    Risk.CHANGES_STATE, example={"configuration": "Debug"}, timeout_s=WAIT_S, idempotent=True
)
def build(call: Call, request: models.Build) -> models.BuildReply:
    """Build the Xcode project, if anything has changed. launch and verify do this themselves.

    A build that outlasts timeout_s carries on as a job: wait job=ID resumes, stop job=ID ends it.
    """
    from ...build.builder import project_builder

    return project_builder(call).build(request)


@operation(Risk.CHANGES_STATE, example={"only_testing": ["AppTests/CartTests"]}, timeout_s=WAIT_S)
def test(call: Call, request: models.Test) -> models.BuildReply:
    """Run the scheme's XCTest and Swift Testing tests. A run in which no test ran is a failure.

    A run that outlasts timeout_s carries on as a job, as a build does.
    """
    from ...build.builder import project_builder

    return project_builder(call).test(request)


@operation(Risk.CHANGES_STATE, example={}, timeout_s=WAIT_S, idempotent=True)
def clean(call: Call, request: models.Clean) -> models.BuildReply:
    """Remove the scheme's build products, so that the next build starts afresh."""
    from ...build.builder import project_builder

    return project_builder(call).clean(request)


@operation(
    Risk.CHANGES_STATE,
    example={"what": "capabilities"},
    timeout_s=WAIT_S,
    positional="what",
    idempotent=True,
)
def inspect(call: Call, request: models.Inspect) -> models.InspectReply:
    """Look into the Xcode project: its schemes, settings, tests, capabilities or data model.

    what=tests builds the tests in order to list them, and xcodebuild may fetch packages for any
    question. schemes, scheme, capabilities and data_model also work without Xcode.
    """
    from ...build.builder import project_builder

    return project_builder(call).inspect(request)


@operation(Risk.READ_ONLY, example={"path": "ci/build.log"}, timeout_s=300, positional="path")
def explain(call: Call, request: models.Explain) -> models.ExplainReply:
    """Explain a saved xcodebuild log, xcresult bundle or its JSON, crash report or sample.

    It works on any OS. ok means that the file was understood; succeeded says how the build or the
    tests went. A crash report or a sample gets the reply of crashes, which also takes symbols.
    """
    from ...build.explain import explain_file

    return explain_file(call, request)
