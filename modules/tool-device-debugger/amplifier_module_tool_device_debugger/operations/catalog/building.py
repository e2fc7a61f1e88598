"""Building and testing Xcode projects and Swift packages."""

from ...build import models
from ...core.call import Call
from ..registry import Risk, operation

WAIT_S = 600


@operation(Risk.READ_ONLY, example={})
def changes(call: Call, request: models.Changes) -> models.ChangesReply:
    """Say whether a build and a pod install are needed, and why. It builds nothing."""
    from ...build.builder import project_builder

    return project_builder(call).changes(request)


@operation(
    Risk.CHANGES_STATE, example={"configuration": "Debug"}, timeout_s=WAIT_S, idempotent=True
)
def build(call: Call, request: models.Build) -> models.BuildReply:
    """Build the project or package, if anything has changed. launch and verify do this themselves.

    After timeout_s the build keeps running as a job: wait job=ID waits for it, stop job=ID ends it.
    A build_command runs every time, and is ended at timeout_s.
    """
    from ...build.builder import build_project

    return build_project(call, request)


@operation(Risk.CHANGES_STATE, example={"only_testing": ["AppTests/CartTests"]}, timeout_s=WAIT_S)
def test(call: Call, request: models.Test) -> models.BuildReply:
    """Run the XCTest and Swift Testing tests. The call fails if no test ran.

    After timeout_s the tests keep running as a job, as a build does.
    """
    from ...build.builder import project_builder

    return project_builder(call).test(request)


@operation(Risk.CHANGES_STATE, example={}, timeout_s=WAIT_S, idempotent=True)
def clean(call: Call, request: models.Clean) -> models.BuildReply:
    """Remove the build products, so that the next build starts from scratch."""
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
    """Show the project's schemes, settings, tests, capabilities or data model.

    what=tests builds the tests in order to list them. Whenever xcodebuild runs, it may fetch
    packages. schemes, scheme, capabilities and data_model also work without Xcode.
    """
    from ...build.builder import project_builder

    return project_builder(call).inspect(request)


@operation(Risk.READ_ONLY, example={"path": "ci/build.log"}, timeout_s=300, positional="path")
def explain(call: Call, request: models.Explain) -> models.ExplainReply:
    """Explain a saved build log, xcresult bundle or its JSON, crash report or sample.

    It works on any OS. ok means only that the file was understood; succeeded is the result of the
    build or the tests. For a crash report or a sample, the reply is the same as from crashes.
    """
    from ...build.explain import explain_file

    return explain_file(call, request)
