"""The interface between the operations and a build system, and the choice of builder.

A new build system needs a `ProjectBuilder`, listed in `_PROJECT_BUILDERS`. If it also subclasses
`Plan` and `BuildRun`, it gets change tracking, locking, jobs and replies from `runs.py`.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.redaction import Redactor
from ..targets.abilities.apps import App
from ..targets.target import Target
from . import models
from .shell import ShellBuilder
from .swiftpm.builder import PackageBuilder
from .swiftpm.discovery import seems_executable
from .xcode.builder import XcodeBuilder


class Builder(Protocol):
    """A way to build an app before it is launched."""

    def applies(self) -> bool:
        """Say whether the project is built this way. This runs no program."""

    def build_app(self, options: models.BuildOptions, target: Target, force: bool) -> App | None:
        """Build for the target, or raise. Returns None if the builder cannot tell what it made."""


class ProjectBuilder(Builder, Protocol):
    """A builder that understands the project, and so can serve the operations of these names."""

    def build_app(self, options: models.BuildOptions, target: Target, force: bool) -> App: ...

    def runs_on_host(self, options: models.BuildOptions, is_host_chosen: bool) -> bool:
        """Say whether the product runs on this machine: only there, unless it was chosen."""

    def changes(self, request: models.Changes) -> models.ChangesReply: ...
    def build(self, request: models.Build) -> models.BuildReply: ...
    def test(self, request: models.Test) -> models.BuildReply: ...
    def clean(self, request: models.Clean) -> models.BuildReply: ...
    def inspect(self, request: models.Inspect) -> models.InspectReply: ...


_PROJECT_BUILDERS: tuple[Callable[[Call], ProjectBuilder], ...] = (PackageBuilder, XcodeBuilder)


def project_builder(call: Call) -> ProjectBuilder:
    """Return the first builder that applies, or else Xcode's, whose errors say what is missing."""
    builders = (make(call) for make in _PROJECT_BUILDERS)
    return next((builder for builder in builders if builder.applies()), XcodeBuilder(call))


def launch_builder(call: Call, options: models.BuildOptions) -> ProjectBuilder:
    """Return the builder of what `launch` means, which may be the app that a package is part of."""
    builder, xcode = project_builder(call), XcodeBuilder(call)
    if not isinstance(builder, PackageBuilder) or options.product or call.settings.product:
        return builder
    is_for_app = xcode.applies() and (options.scheme or not seems_executable(builder.manifest))
    return xcode if is_for_app or call.settings.bundle_id else builder


def build_project(call: Call, request: models.Build) -> models.BuildReply:
    """Carry out `build`. The build_command setting serves where there is no Xcode project."""
    command = request.build_command
    options = sorted(request.model_fields_set & models.BuildOptions.model_fields.keys())
    if command and options:
        raise DebuggerError(
            "invalid_input",
            f"{options[0]} does not apply, since build_command does the building.",
            "Pass one or the other.",
        )
    if command is None and not options and not XcodeBuilder(call).applies():
        command = call.settings.build_command
    if command:
        call = replace(call, caller=replace(call.caller, retry="build again"))
        return ShellBuilder(call, command, Redactor(call.settings.env)).build(request.limit)
    return project_builder(call).build(request)
