"""Serves the building operations for an Xcode project."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.shell import run_build_step
from ...targets.abilities.apps import App
from ...targets.choice import remember_use
from ...targets.target import Target
from ...tools.xcode.xcodebuild import filter_args, require_xcodebuild
from .. import models
from ..job import Action, BuildSpec
from ..plan import DERIVED_DATA_AREA, default_derived_data
from ..products import app_from_build
from ..runs import BuildFacts, context_for, list_changes, run_job, with_time_to_prepare
from .containers import find_container, has_xcode_project
from .discovery import choose_destination, make_plan
from .job import run_xcode
from .plan import XcodePlan
from .platforms import MAC, scheme_platforms

_UNSIGNED = (
    "CODE_SIGNING_ALLOWED=NO drops the app's entitlements, so Keychain calls fail with -34018. "
    "A simulator build needs no identity without it."
)


@dataclass(frozen=True)
class XcodeBuilder:
    """The `ProjectBuilder` that runs xcodebuild."""

    call: Call

    def applies(self) -> bool:
        return has_xcode_project(self.call)

    def build_app(self, options: models.BuildOptions, target: Target, force: bool) -> App:
        plan = make_plan(self.call, _generated_container(self.call), options, target)
        plan = plan.with_counters() if self.call.caller.measurement else plan
        return app_from_build(self._run("build", plan, models.Listed().limit, force=force), target)

    def runs_on_host(self, options: models.BuildOptions, is_host_chosen: bool) -> bool:
        try:
            container = find_container(self.call)
        except DebuggerError as error:
            if error.code == "not_found" and self.call.settings.pre_build:
                container = _generated_container(self.call)
            else:
                return False  # the launch goes on to report it
        scheme = options.scheme or self.call.settings.scheme
        platforms = scheme_platforms(context_for(self.call, container))
        if not is_host_chosen:
            return platforms.systems_of(scheme) == {MAC}
        return MAC in platforms.systems_of(scheme or platforms.instead_of_default(MAC))

    def changes(self, request: models.Changes) -> models.ChangesReply:
        container = find_container(self.call)
        target = choose_destination(self.call, container, request.target, scheme=request.scheme)
        plan = make_plan(self.call, container, request, target)
        return list_changes(self.call, self._earlier_plan(plan) or plan, request.limit)

    def build(self, request: models.Build) -> models.BuildReply:
        return self._run("build", self._plan(request), request.limit, force=request.force)

    def test(self, request: models.Test) -> models.BuildReply:
        plan = self._plan(request, must_run=True)
        filters = filter_args(request.only_testing, request.skip_testing, request.test_plan)
        return self._run("test", plan, request.limit, test_args=filters, test_env=request.env)

    def clean(self, request: models.Clean) -> models.BuildReply:
        return self._run("clean", self._plan(request), models.Listed().limit)

    def inspect(self, request: models.Inspect) -> models.InspectReply:
        from .inspect import inspect_project  # a launch has no need to import it

        return inspect_project(self.call, request)

    def _plan(
        self, request: models.Build | models.Test | models.Clean, must_run: bool = False
    ) -> XcodePlan:
        call = with_time_to_prepare(self.call)
        container = _generated_container(call)
        if target := choose_destination(call, container, request.target, must_run, request.scheme):
            remember_use(call, target)
        return make_plan(call, container, request, target)

    def _run(self, action: Action, plan: XcodePlan, limit: int, **more: Any) -> models.BuildReply:
        if (earlier := self._earlier_plan(plan)) and (
            action == "clean"
            or (action == "build" and not more.get("force") and self._is_current(earlier))
        ):
            plan = earlier
        spec = BuildSpec(action, plan, self.call.settings.build_limit_s, **more)
        is_unsigned = "CODE_SIGNING_ALLOWED=NO" in plan.build_args and "Simulator" in plan.platform
        return run_job(
            self.call, run_xcode, spec, BuildFacts(limit, [_UNSIGNED] if is_unsigned else [])
        )

    def _earlier_plan(self, plan: XcodePlan) -> XcodePlan | None:
        """Return the plan with its DerivedData inside the store, if it was last built there.

        The first release did that even where the store's path has a space. Such a build is used
        until the next one is due.
        """
        store, folder = self.call.store, plan.output_folder
        earlier = store.root / DERIVED_DATA_AREA / folder.name
        if earlier == folder or not earlier.is_dir() or (folder / "Build").is_dir():
            return None
        is_default = folder == default_derived_data(store, plan.container)
        return replace(plan, output_folder=earlier) if is_default else None

    def _is_current(self, plan: XcodePlan) -> bool:
        return not list_changes(with_time_to_prepare(self.call), plan, 1).needs_build


def _generated_container(call: Call) -> Path:
    """Run the `pre_build` command, which may generate the project, and then find the project."""
    require_xcodebuild()
    if call.settings.pre_build:
        run_build_step(call, call.settings.pre_build, "pre_build command")
    return find_container(call)
