"""Serves the building operations for a Swift package."""

import contextlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.store import short_hash
from ...core.text import one_line
from ...targets.abilities.apps import App
from ...targets.target import Target
from ...tools.swiftpm.commands import SwiftRefused, test_filters
from .. import models
from ..job import Action, BuildSpec
from ..products import facts_of_build
from ..runs import BuildFacts, context_for, list_changes, run_job, with_time_to_prepare
from ..xcode.builder import XcodeBuilder
from .discovery import call_for_xcode, find_manifest, package_plan
from .job import run_swift
from .plan import PackagePlan, choose_executable, describe


@dataclass(frozen=True)
class PackageBuilder:
    """The `ProjectBuilder` that runs swift. For a simulator or a phone it hands over to Xcode."""

    call: Call

    def applies(self) -> bool:
        return find_manifest(self.call) is not None

    def runs_on_host(self, options: models.BuildOptions, is_host_chosen: bool) -> bool:
        return True

    def build_app(self, options: models.BuildOptions, target: Target, force: bool) -> App:
        if not target.traits.runs_programs:
            raise DebuggerError(
                "unsupported",
                f"A Swift package builds no app for the {target.tier} tier.",
                "Pass target=host to run its executable, or project as an app that uses it. "
                "test runs its tests on a simulator.",
            )
        plan = package_plan(self.call, self.manifest, options)
        plan = plan.with_counters() if self.call.caller.measurement else plan
        context = context_for(with_time_to_prepare(self.call), plan.container)
        with contextlib.suppress(SwiftRefused):  # the build reports a broken manifest in full
            choose_executable(describe(context, plan), plan.product)
        reply = self._run("build", plan, models.Listed().limit, force=force)
        build, path = facts_of_build(reply), Path(reply.app_path or "")
        key = short_hash(json.dumps([str(plan.folder), path.name]))
        return App(one_line(path.name, 60), key, str(path), build=build)

    def changes(self, request: models.Changes) -> models.ChangesReply:
        if xcode := self._xcode(request.target, request.product):
            return xcode.changes(request.model_copy(update={"product": None}))
        plan = package_plan(self.call, self.manifest, request)
        return list_changes(self.call, plan, request.limit)

    def build(self, request: models.Build) -> models.BuildReply:
        if xcode := self._xcode(request.target, request.product):
            return xcode.build(request.model_copy(update={"product": None}))
        plan = package_plan(self.call, self.manifest, request)
        return self._run("build", plan, request.limit, force=request.force)

    def test(self, request: models.Test) -> models.BuildReply:
        if xcode := self._xcode(request.target):
            return xcode.test(request)
        if stray := [name for name in ("test_plan", "scheme", "product") if getattr(request, name)]:
            raise DebuggerError(
                "invalid_input",
                f"{stray[0]} does not apply to swift test.",
                "Choose tests with only_testing, or pass a simulator as target.",
            )
        plan = package_plan(self.call, self.manifest, request)
        filters = test_filters(request.only_testing, request.skip_testing)
        return self._run("test", plan, request.limit, test_args=filters, test_env=request.env)

    def clean(self, request: models.Clean) -> models.BuildReply:
        if xcode := self._xcode(request.target):
            return xcode.clean(request)
        plan = package_plan(self.call, self.manifest, request)
        return self._run("clean", plan, models.Listed().limit)

    def inspect(self, request: models.Inspect) -> models.InspectReply:
        from .inspect import QUESTIONS, inspect_package  # a launch has no need to import it

        if request.what in ("sdks", "data_model"):  # neither reads the project
            return XcodeBuilder(self.call).inspect(request)
        if request.what != "schemes" and (xcode := self._xcode(request.target)):
            return xcode.inspect(request)
        if request.what not in QUESTIONS:
            raise DebuggerError(
                "unsupported",
                f"what={request.what} is for an Xcode app, and this is a Swift package.",
                f"Pass what as one of {', '.join(QUESTIONS)}.",
            )
        return inspect_package(self.call, package_plan(self.call, self.manifest, request), request)

    @property
    def manifest(self) -> Path:
        found = find_manifest(self.call)
        assert found, "this builder is used only where it applies"
        return found

    def _xcode(self, target: str | None, product: str | None = None) -> XcodeBuilder | None:
        call = call_for_xcode(with_time_to_prepare(self.call), self.manifest, target, product)
        return XcodeBuilder(call.with_scope(self.call.scope)) if call else None

    def _run(self, action: Action, plan: PackagePlan, limit: int, **more: Any) -> models.BuildReply:
        spec = BuildSpec(action, plan, self.call.settings.build_limit_s, **more)
        return run_job(self.call, run_swift, spec, BuildFacts(limit, []))
