"""Every setting. Each is also a DEVICE_DEBUGGER_* variable and a key of the bundle's config."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from ..models import Arguments, BundleId, Environment, Input, Regex, Seconds, Url, Words
from ..roles import MayHoldPath, PathText, ShellLine, Verbatim

Push = Literal["context", "off", "wake"]
UiDriver = Literal["auto", "axe", "idb", "wda", "resident"]
Approval = Literal["allow", "ask", "deny"]  # loosest first
# Nothing that ssh could take for an option, or a shell for code.
_SSH_HOST = re.compile(
    r"(\w[\w.-]{0,63}@)?(\w[\w.-]{0,252}(:\d{1,5})?|[0-9a-f]*:[0-9a-f]*:[0-9a-f:]*)", re.ASCII
)


def _check_host(host: str | None) -> str | None:
    if host and not _SSH_HOST.fullmatch(host):
        raise ValueError(
            "it must be [user@]host[:port], and cannot start with a dash; "
            "options belong in ~/.ssh/config"
        )
    return None if host in ("", "none") else host


SshHost = Annotated[str | None, AfterValidator(_check_host)]


class Settings(Input):
    version: Literal[1] = Field(1, description="The version of the settings format.")
    home: Verbatim | None = Field(
        None, description="The store. Not read from a project's file. Default: the state folder."
    )
    target: Verbatim | None = Field(None, description="The target of calls that name none.")
    instance: str = Field(
        "", description="Host programs launched as different instances do not replace each other."
    )
    developer_dir: Verbatim | None = Field(
        None, description="The Xcode to use. Default: DEVELOPER_DIR, else the selected one."
    )
    ui_driver: UiDriver = Field(
        "auto",
        description="What drives a simulator's screen. auto: a runner from start_wda, resident "
        "(a connection to idb's companion), AXe, idb, or else wda_url.",
    )
    idb_python: Verbatim | None = Field(
        None, description="An interpreter that has fb-idb. Default: uv provides one."
    )
    wda_url: Url | None = Field(None, description="A WebDriverAgent that something else runs.")
    wda_project: MayHoldPath | None = Field(
        None, description="The checkout of WebDriverAgent that start_wda builds."
    )
    wda_bundle_id: BundleId | None = Field(
        None, description="The runner's id. Default: one made from signing_team."
    )
    phone_python: Verbatim | None = Field(
        None, description="An interpreter that has pymobiledevice3. Default: uv provides one."
    )
    proxy_python: Verbatim | None = Field(
        None, description="An interpreter that has mitmproxy. Default: uv provides one."
    )
    device_log: bool = Field(
        False, description="Whether a launch through Xcode reads os_log from the phone's own log."
    )

    program: MayHoldPath | None = Field(None, description="The host program to launch.")
    bundle_id: BundleId | None = Field(None, description="The app of calls that name none.")
    app_path: PathText | None = Field(
        None, description="A built .app to launch, in place of a scheme."
    )
    args: Arguments = Field([], description="The app's arguments.")
    env: Environment = Field({}, description="The app's environment, merged across layers.")
    ready: Regex | None = Field(None, description="The log line that says the app is up.")
    ready_port: int | None = Field(
        None, ge=1, le=65535, description="The TCP port on which the app listens once it is up."
    )
    ready_s: Seconds = Field(
        60, description="How long to wait for those, unless timeout_s is given."
    )
    build_command: ShellLine | None = Field(
        None, description="A shell line run before each launch, and by build."
    )

    workspace: MayHoldPath | None = Field(
        None, description="The .xcworkspace or .xcodeproj. Default: the nearest one."
    )
    scheme: str | None = Field(None, description="Default: the project's name, or its one app.")
    product: str | None = Field(
        None, description="A Swift package's executable, if it has several."
    )
    configuration: str | None = Field(None, description="Default: the scheme's.")
    build_args: Arguments = Field([], description="More flags for xcodebuild or swift.")
    derived_data: MayHoldPath | None = Field(
        None, description="Default: our own, one per checkout."
    )
    pre_build: ShellLine | None = Field(
        None, description="A shell line run before each Xcode build, such as xcodegen."
    )
    metro_port: int | None = Field(
        None,
        ge=1,
        le=65535,
        description="The port of React Native's Metro. Default: RCT_METRO_PORT, else 8081.",
    )
    install_pods: bool = Field(True, description="Whether pod install runs when it is due.")
    signing_team: str | None = Field(
        None,
        pattern=r"^[A-Z0-9]{10}$",
        description="The 10-character team id that signs device builds, automatically.",
    )
    build_limit_s: Seconds = Field(
        3600, gt=0, description="When a build or test job is ended, finished or not."
    )

    push: Push = Field("context", description="How new lines reach an Amplifier agent.")
    match: Regex | None = Field(None, description="Push only the lines that match.")
    show_images: Literal["auto", "always", "never"] = Field(
        "auto",
        description="Whether Amplifier's model is shown screenshots. auto: if it has vision.",
    )
    images_kept: int = Field(
        3, ge=1, le=20, description="How many of the latest stay in that model's context."
    )
    gate: bool | None = Field(
        None,
        description="Whether agents are reminded of unverified edits. Default: in Amplifier, once "
        "the project has had a verdict; in the plugin, no.",
    )
    settle_s: Seconds = Field(2, description="How long a window may stay open after its command.")
    quiet_s: Seconds = Field(60, gt=0, description="The silence after which a capture says so.")
    log_limit_mb: float = Field(512, gt=0, le=2**20, description="The size limit of one log.")
    idle_lease_s: Seconds = Field(
        1800, gt=0, description="How long a job from the CLI outlives the last call."
    )

    ssh_host: SshHost = Field(
        None, description="The Mac that runs every call, as [user@]host[:port]; none for here."
    )
    ssh_config: Verbatim | None = Field(
        None, description="An OpenSSH file, in place of ~/.ssh/config. Not from a project's file."
    )
    ssh_python: Verbatim | None = Field(
        None, description="The Mac's Python 3.11+. Not from a project's file. Default: found."
    )
    ssh_exclude: Words = Field(
        [".git", ".venv", ".build", "DerivedData", "node_modules", "__pycache__"],
        description="Names, or paths from the project's root, that are not sent. * is a wildcard.",
    )

    allow_shell: bool = Field(
        True, description="False refuses every shell line. A project's file cannot lift that."
    )
    trust_project: bool = Field(
        False,
        description="Whether read-only operations use the interpreters and developer_dir of a "
        "project's file. Not from a project's file.",
    )
    approval: Approval = Field(
        "ask",
        description="Whether Amplifier asks the human before a destructive operation. "
        "A project's file can only make it stricter.",
    )
