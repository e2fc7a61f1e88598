"""Inputs and outputs of the operations that build."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ..core.models import (
    Arguments,
    Environment,
    Input,
    Limit,
    NumberedLine,
    Output,
    Reply,
    Request,
    TargetRequest,
)
from ..core.roles import MayHoldPath, PathText, ReplyFields, ShellLine, Verbatim
from ..crash.models import ConsoleReply, CrashSummary

TestNames = Annotated[
    list[Annotated[str, Field(min_length=1)]],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]


class ProductOptions(Input):
    """The parameters that choose a product."""

    scheme: str | None = Field(None, description="Default: the project's name, or its one app.")
    configuration: str | None = Field(None, description="Default: the scheme's.")
    build_args: Arguments | None = Field(None, description="More xcodebuild or swift flags.")
    derived_data: MayHoldPath | None = Field(
        None, description="Default: our own, one per checkout."
    )


class BuildOptions(ProductOptions):
    product: str | None = Field(None, min_length=1, description="Of a Swift package.")
    install_pods: bool | None = Field(None, description="False skips a needed pod install.")


class Listed(Input):
    limit: Limit = Field(10, description="The most errors, warnings or failed tests to list.")


class Changes(BuildOptions, TargetRequest):
    limit: Limit = Field(10, description="The most changed files to list.")


class Build(Listed, BuildOptions, TargetRequest):
    build_command: ShellLine | None = Field(None, description="A shell line that builds.")
    force: bool = Field(False, description="Build even if nothing seems to have changed.")


class Test(Listed, BuildOptions, TargetRequest):
    only_testing: TestNames = Field([], description="Each is Bundle, Bundle/Suite or deeper.")
    skip_testing: TestNames = Field([], description="Tests to leave out, named the same way.")
    test_plan: str | None = Field(None, description="Default: the scheme's.")
    env: Environment = Field({}, description="Variables for the test runner.")


class Clean(ProductOptions, TargetRequest):
    pass


class Explain(Listed, Request):
    path: PathText = Field(min_length=1, description="The saved file or bundle.")
    symbols: PathText | None = Field(None, description="A crash's dSYM, or a folder of dSYMs.")


class Inspect(ProductOptions, TargetRequest):
    what: Literal[
        "schemes",
        "scheme",
        "settings",
        "destinations",
        "sdks",
        "capabilities",
        "tests",
        "data_model",
    ] = Field("schemes", description="What to look at.")
    query: str | None = Field(None, description="Only the items whose name holds this text.")
    test_plan: str | None = Field(None, description="For what=tests. Default: the scheme's.")
    limit: Limit = Field(50, description="The most items to list.")


class Issue(Output):
    file: Verbatim | None = None
    line: int | None = None
    column: int | None = None
    message: str
    source: str | None = None
    target: Verbatim | None = None
    notes: list[str] = []


class TestFailure(Output):
    name: str
    bundle: str | None = None
    file: Verbatim | None = None
    line: int | None = None
    message: str | None = None
    arguments: list[str] = Field([], description="Of each case that failed.")
    crashed: bool | None = None
    issues: int | None = Field(None, description="How many it recorded, when more than one.")


class BuildReply(Reply):
    succeeded: bool | None = Field(None, description="Absent when there is no result to go by.")
    cause: str | None = None
    remedy: str | None = Field(None, description="From explain; elsewhere it is the error's hint.")
    errors: list[Issue] = []
    failed_tests: list[TestFailure] = []
    flaky_tests: list[str] = Field([], description="These passed only when retried.")
    undefined_symbols: list[str] = []
    duplicate_symbols: list[str] = []
    architecture: str | None = None
    script_phase: str | None = None
    destinations: list[str] = Field([], description="The ones on offer, when ours was not.")
    output: str | None = None
    warnings: list[Issue] = []
    counts: dict[str, int] = {}
    root: PathText | None = Field(
        None, description="What files are relative to, if not the project."
    )
    device: str | None = None
    build: ReplyFields = Field({}, description="Which build this is.")
    app_path: PathText | None = None
    result_bundle: PathText | None = None
    notes: list[str] = []
    job: Verbatim | None = None
    progress: str | None = None


class WaitReply(Reply):
    capture: Verbatim | None = None
    line: NumberedLine | None = None
    cursor: int | None = None
    lines: list[NumberedLine] = Field([], description="The last lines, when none matched.")
    crash: CrashSummary | None = None


class AwaitedReply(WaitReply, BuildReply):
    """The reply of `wait`, which waits for either a log line or a job."""


class ExplainReply(BuildReply, ConsoleReply):
    # A build's warnings have a file and a line. A crash report's are plain sentences.
    warnings: list[Issue | str] = []  # type: ignore[assignment]
    kind: str | None = Field(None, description="What the file was taken for.")


class ChangesReply(Reply):
    needs_build: bool = True
    needs_pod_install: bool = False
    reasons: list[str] = []
    files: list[str] = []
    build: ReplyFields = Field({}, description="The build that is up to date.")


class InspectReply(Reply):
    container: str | None = None
    scheme: str | None = None
    schemes: list[str] = []
    products: list[dict[str, str]] = []
    configurations: list[str] = []
    targets: list[dict[str, str]] = []
    pods: dict[str, str] = {}
    actions: dict[str, Any] = {}
    settings: dict[str, str] = {}
    destinations: list[dict[str, str]] = []
    sdks: list[str] = []
    tests: list[str] = []
    entitlements: dict[str, Any] = {}
    usage_descriptions: dict[str, str] = {}
    background_modes: list[str] = []
    url_schemes: list[str] = []
    findings: list[str] = []
    entities: list[dict[str, Any]] = []
    count: int | None = Field(None, description="How many items there are, listed or not.")
