"""Answers the `inspect` operation's questions about a Swift package."""

from collections.abc import Callable

from ...core.call import Call
from ...core.text import clean
from ...tools.swiftpm.commands import SwiftRefused
from ..models import Inspect, InspectReply
from ..plan import BuildContext
from ..report import remedy_for
from ..runs import context_for
from ..xcode.inspect import listing_reply, refuse_stray_parameters
from .plan import PackagePlan, describe, only


def inspect_package(call: Call, plan: PackagePlan, request: Inspect) -> InspectReply:
    refuse_stray_parameters(request)
    try:
        reply = QUESTIONS[request.what](context_for(call, plan.container), plan, request)
    except SwiftRefused as refusal:
        refusal.hint = remedy_for(refusal.report, is_live=True)
        raise refusal.with_evidence(cause=refusal.report.cause) from None
    reply.container = call.project.relative(plan.container)
    return reply


def _products(context: BuildContext, plan: PackagePlan, request: Inspect) -> InspectReply:
    package = describe(context, plan)
    rows = [{"name": clean(name), "type": kind} for name, kind in package.products.items()]
    reply = listing_reply(request, "products", "product", rows, lambda row: row["name"])
    reply.configurations = ["debug", "release"]
    reply.targets = [{key: clean(text) for key, text in row.items()} for row in package.targets]
    default = plan.product or only(package.executables)
    launches = f"launch runs {default}" if default else "none is launched by default"
    reply.summary = clean(f"The package {package.name}: {reply.summary.rstrip('.')}; {launches}.")
    return reply


def _settings(context: BuildContext, plan: PackagePlan, request: Inspect) -> InspectReply:
    package = describe(context, plan)
    values = {
        "name": package.name,
        "tools_version": package.tools_version,
        "configuration": plan.configuration,
        "products_folder": str(plan.package.products_folder(context.scope, context.env)),
        **{f"oldest_{system}": version for system, version in package.platforms.items()},
    }
    pairs = [(name, clean(value)) for name, value in values.items()]
    return listing_reply(request, "settings", "setting", pairs, lambda pair: pair[0])


def _tests(context: BuildContext, plan: PackagePlan, request: Inspect) -> InspectReply:
    tests = []
    if any(target["type"] == "test" for target in describe(context, plan).targets):
        with context.holding(plan.output_folder):
            tests = plan.package.tests(context.scope, context.env)
    return listing_reply(request, "tests", "test", list(map(clean, tests)))


QUESTIONS: dict[str, Callable[[BuildContext, PackagePlan, Inspect], InspectReply]] = {
    "schemes": _products,
    "settings": _settings,
    "tests": _tests,
}
