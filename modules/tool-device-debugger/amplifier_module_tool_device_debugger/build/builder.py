"""The interface between the operations and a build system, and the choice of builder.

A new build system needs a `ProjectBuilder`, listed in `_PROJECT_BUILDERS`. If it also subclasses
`Plan` and `BuildRun`, it gets change tracking, locking, jobs and replies from `runs.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from ..core.call import Call
from ..core.redaction import Redactor
from ..core.shell import run_build_step
from ..targets.abilities.apps import App
from ..targets.target import Target
from . import models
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
    def changes(self, request: models.Changes) -> models.ChangesReply: ...
    def build(self, request: models.Build) -> models.BuildReply: ...
    def test(self, request: models.Test) -> models.BuildReply: ...
    def clean(self, request: models.Clean) -> models.BuildReply: ...
    def inspect(self, request: models.Inspect) -> models.InspectReply: ...


@dataclass(frozen=True)
class ShellBuilder(Builder):
    """Runs a `build_command`. It runs every time, because its inputs are unknown."""

    call: Call
    command: str | None
    redact: Redactor

    def applies(self) -> bool:
        return bool(self.command)

    def build_app(self, options: models.BuildOptions, target: Target, force: bool) -> None:
        if self.command:
            run_build_step(self.call, self.command, "build_command", self.redact)


_PROJECT_BUILDERS: tuple[Callable[[Call], ProjectBuilder], ...] = (XcodeBuilder,)


def project_builder(call: Call) -> ProjectBuilder:
    """Return the first builder that applies, or else Xcode's, whose errors say what is missing."""
    builders = (make(call) for make in _PROJECT_BUILDERS)
    return next((builder for builder in builders if builder.applies()), XcodeBuilder(call))
