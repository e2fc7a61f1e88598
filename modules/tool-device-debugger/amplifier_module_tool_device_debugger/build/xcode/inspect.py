"""Answers the `inspect` operation's questions about an Xcode project."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.programs import find_program
from ...core.text import clean, counted
from ...tools.xcode.build_settings import WrittenSettings, written_settings
from ...tools.xcode.cocoapods import read_lockfile
from ...tools.xcode.project_files import (
    APPLICATION,
    ProjectFile,
    Scheme,
    own_projects,
    read_project,
    read_scheme,
    readable_projects,
    scheme_files,
    workspace_members,
)
from ...tools.xcode.xcodebuild import Refused, TargetSettings, Xcodebuild, filter_args
from ..freshness import forget_build
from ..models import Inspect, InspectReply, ProductOptions
from ..plan import BuildContext
from ..products import app_settings
from ..report import remedy_for
from ..runs import context_for
from .containers import find_container
from .declarations import capabilities, entities_under
from .discovery import choose_destination, make_plan
from .plan import XcodePlan, choose_scheme, list_schemes, xcodebuild
from .platforms import run_configuration, scheme_platforms, scheme_target, sdk_of

_PRODUCT = {*ProductOptions.model_fields, "target"}
_LISTING = {"query", "limit"}
_OPTIONAL = {*_PRODUCT, *_LISTING, "test_plan"}
_MAIN_SETTINGS = (
    "PRODUCT_BUNDLE_IDENTIFIER",
    "FULL_PRODUCT_NAME",
    "BUILT_PRODUCTS_DIR",
    "CONFIGURATION",
    "PLATFORM_NAME",
    "MARKETING_VERSION",
    "CURRENT_PROJECT_VERSION",
    "IPHONEOS_DEPLOYMENT_TARGET",
    "SWIFT_VERSION",
    "SWIFT_ACTIVE_COMPILATION_CONDITIONS",
    "DEVELOPMENT_TEAM",
    "CODE_SIGN_STYLE",
    "CODE_SIGN_ENTITLEMENTS",
    "INFOPLIST_FILE",
)


def refuse_stray_parameters(request: Inspect) -> None:
    accepted = _QUESTIONS[request.what][1]
    if extra := sorted(request.model_fields_set & _OPTIONAL - accepted):
        raise DebuggerError(
            "invalid_input", f"{extra[0]} does not apply to what={request.what}.", "Leave it out."
        )


def inspect_project(call: Call, request: Inspect) -> InspectReply:
    refuse_stray_parameters(request)
    answer = _QUESTIONS[request.what][0]
    try:
        return InspectReply(**_cleaned(answer(call, request).model_dump()))
    except Refused as refusal:
        refusal.hint = remedy_for(refusal.report, is_live=True)
        raise refusal.with_evidence(cause=refusal.report.cause) from None


def _cleaned(value: Any) -> Any:
    if isinstance(value, dict):
        return {clean(key): _cleaned(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_cleaned, value))
    return clean(value) if isinstance(value, str) else value


def listing_reply(
    request: Inspect, field: str, noun: str, items: list[Any], name: Callable[[Any], str] = str
) -> InspectReply:
    """Make a reply whose `field` holds the items that match the query."""
    wanted = (request.query or "").casefold()
    found = [item for item in items if wanted in name(item).casefold()]
    of = f" of {len(items)} matching" if wanted else ""
    plural = "entities" if noun == "entity" else ""
    reply = InspectReply(summary=f"{counted(len(found), noun, plural)}{of}.", count=len(found))
    shown = found[: request.limit]
    setattr(reply, field, dict(shown) if field == "settings" else shown)
    if len(found) > len(shown):
        reply.left_out = {field: f"{len(found) - len(shown)} items; raise limit or pass query"}
    return reply


def _context(call: Call) -> BuildContext:
    container = find_container(call)
    if not container.exists():
        raise DebuggerError(
            "not_ready",
            f"{container.name} has not been generated yet.",
            "build runs the pod install that makes it.",
        )
    return context_for(call, container)


def _scheme_of(call: Call, context: BuildContext, request: Inspect) -> str:
    configuration = request.configuration or call.settings.configuration
    return choose_scheme(context, request.scheme or call.settings.scheme, configuration)


def _plan(call: Call, request: Inspect) -> tuple[BuildContext, XcodePlan]:
    context = _context(call)
    must_run = request.what == "tests"
    target = choose_destination(call, context.container, request.target, must_run, request.scheme)
    plan = make_plan(call, context.container, request, target)
    return context, replace(plan, scheme=choose_scheme(context, plan.scheme, plan.configuration))


def _schemes(call: Call, request: Inspect) -> InspectReply:
    context = _context(call)
    can_ask = find_program("xcodebuild")
    projects = _projects(context.container)
    schemes = list_schemes(context)
    reply = listing_reply(
        request, "schemes", "scheme", list(dict.fromkeys(schemes.apps + schemes.names))
    )
    reply.container = call.project.relative(context.container)
    reply.scheme = call.settings.scheme or schemes.default(context.container)
    reply.configurations = schemes.configurations
    reply.targets = [
        {"name": target.name, "type": (target.product_type or "").partition("product-type.")[2]}
        for project in projects
        for target in project.targets
    ]
    reply.findings = _gaps(call, context.container, projects)[: request.limit]
    if (lock := context.container.parent / "Podfile.lock").is_file():
        pods = {name.partition("/")[0]: v for name, v in read_lockfile(lock).pods.items()}
        reply.pods = dict(list(pods.items())[: request.limit])
        if len(pods) > request.limit:
            reply.left_out["pods"] = f"{len(pods) - request.limit} items; raise limit"
    default = f"the default is {reply.scheme}" if reply.scheme else "none is the default"
    source = "" if can_ask else ", going by the project's files (there is no xcodebuild here)"
    reply.summary = f"{reply.summary.rstrip('.')}{source}; {default}."
    if reply.findings:
        reply.summary += " The list may be incomplete: see findings."
    return reply


def _scheme(call: Call, request: Inspect) -> InspectReply:
    context = _context(call)
    name = _scheme_of(call, context, request)
    container = context.container
    file = scheme_files(container).get(name)
    if (file := file or scheme_files(container, readable_projects(container)).get(name)) is None:
        return InspectReply(
            summary=f"{name} has no scheme file in the project: Xcode or a package provides it.",
            scheme=name,
        )
    scheme = read_scheme(file)
    systems = " and ".join(sorted(scheme_platforms(context).systems_of(name)))
    return InspectReply(
        summary=f"{name} runs {scheme.launches or 'nothing'}{systems and f' on {systems}'}, with "
        f"{counted(len(scheme.testables), 'test bundle')} and "
        f"{counted(len(scheme.test_plans), 'test plan')}.",
        scheme=name,
        actions={k: v for k, v in asdict(scheme).items() if k not in ("target", "project")},
    )


def _product_settings(context: BuildContext, plan: XcodePlan) -> TargetSettings:
    scheme = plan.selection().scheme
    targets = xcodebuild(context).settings(plan.selection())
    named = (target for target in targets if target.target == scheme)
    found = app_settings(targets, scheme, plan.platform, plan.bundle_id) or next(named, None)
    if found or targets:
        return found or targets[0]
    raise DebuggerError(
        "not_found", f"xcodebuild has no settings for {scheme}.", "Pass an app's scheme."
    )


def _settings(call: Call, request: Inspect) -> InspectReply:
    context, plan = _plan(call, request)
    product = _product_settings(context, plan)
    is_overview = not request.model_fields_set & _LISTING
    names = [n for n in _MAIN_SETTINGS if n in product.values] if is_overview else product.values
    pairs = [(name, str(product.values[name])) for name in names]
    reply = listing_reply(request, "settings", "setting", pairs, lambda pair: pair[0])
    more = f"; query searches all {len(product.values)}" if is_overview else ""
    reply.summary = f"{product.target}: {reply.summary.rstrip('.')}{more}."
    reply.scheme = plan.scheme
    return reply


def _destinations(call: Call, request: Inspect) -> InspectReply:
    context = _context(call)
    scheme = _scheme_of(call, context, request)
    rows = xcodebuild(context).destinations(context.container, scheme)
    reply = listing_reply(
        request, "destinations", "destination", rows, lambda r: " ".join(r.values())
    )
    reply.scheme = scheme
    return reply


def _sdks(call: Call, request: Inspect) -> InspectReply:
    sdks = Xcodebuild(call.scope, call.tool_env).sdks()
    return listing_reply(request, "sdks", "SDK", list(dict.fromkeys(sdks)))


def _tests(call: Call, request: Inspect) -> InspectReply:
    context, plan = _plan(call, request)
    with context.holding(plan.output_folder):
        forget_build(context, plan)
        tests = xcodebuild(context).tests(plan.selection(), filter_args([], [], request.test_plan))
    reply = listing_reply(request, "tests", "test", tests)
    reply.scheme = plan.scheme
    return reply


def _capabilities(call: Call, request: Inspect) -> InspectReply:
    context, plan = _plan(call, request)
    if find_program("xcodebuild"):
        reply = capabilities(call, _product_settings(context, plan).values)
    else:
        settings = _written_settings(plan)
        # The files that CocoaPods generates set no capabilities.
        unread = [file for file in settings.unread if "Target Support Files" not in file.parts]
        reply = capabilities(call, settings.values, unread)
    reply.scheme = plan.scheme
    return reply


def _written_settings(plan: XcodePlan) -> WrittenSettings:
    """Read the app's settings from the project file and its .xcconfig files."""
    name = plan.selection().scheme
    projects = _projects(plan.container)
    file = scheme_files(plan.container, projects).get(name)
    scheme = read_scheme(file) if file else Scheme()
    target = scheme_target(name, scheme, projects)
    apps = [t for project in projects for t in project.targets if t.product_type == APPLICATION]
    if target not in apps:
        named = [app for app in apps if f"{app.name}.app" == scheme.launches] or apps
        target = named[0] if len(named) == 1 else None
    if target is None:
        raise DebuggerError(
            "ambiguous" if apps else "not_found",
            f"Without xcodebuild, the project's files do not say which app {name} builds.",
            "Pass scheme as the name of the app's target.",
        )
    configuration = plan.configuration or run_configuration(scheme, target)
    return written_settings(target, configuration, sdk_of(plan.platform))


def _projects(container: Path) -> list[ProjectFile]:
    """Read the projects. With no xcodebuild to ask instead, one that is damaged is an error."""
    projects = readable_projects(container)
    if not find_program("xcodebuild"):
        if container.suffix == ".xcworkspace":
            workspace_members(container)
        for damaged in sorted(set(own_projects(container)) - {each.path for each in projects}):
            read_project(damaged)
    return projects


def _gaps(call: Call, container: Path, projects: list[ProjectFile]) -> list[str]:
    """Name the projects and packages that are referred to and could not be read."""
    named = [container] if container.suffix == ".xcodeproj" else []
    if not named:
        try:
            named = workspace_members(container)
        except DebuggerError as error:
            return [error.message]
    named += [path for each in projects for path in each.references if path.suffix == ".xcodeproj"]
    read = {project.path for project in projects}
    gaps = []
    for path in dict.fromkeys(named):
        if not path.exists() and path.suffix in ("", ".xcodeproj"):
            cure = "pod install makes it" if path.stem == "Pods" else "generate it, or check it out"
            gaps.append(f"{call.project.relative(path)} is referred to and is missing: {cure}.")
        elif path.suffix == ".xcodeproj" and path.stem != "Pods" and path not in read:
            gaps.append(f"{call.project.relative(path)} cannot be read: its targets are unknown.")
    return gaps


def _data_model(call: Call, request: Inspect) -> InspectReply:
    entities = entities_under(call, call.project.root)
    return listing_reply(request, "entities", "entity", entities, lambda entity: entity["name"])


_QUESTIONS: dict[str, tuple[Callable[[Call, Inspect], InspectReply], set[str]]] = {
    "schemes": (_schemes, _LISTING),
    "scheme": (_scheme, {"scheme"}),
    "settings": (_settings, _PRODUCT | _LISTING),
    "destinations": (_destinations, {"scheme"} | _LISTING),
    "sdks": (_sdks, _LISTING),
    "capabilities": (_capabilities, _PRODUCT),
    "tests": (_tests, _OPTIONAL),
    "data_model": (_data_model, _LISTING),
}
