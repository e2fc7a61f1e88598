"""Which scheme is meant. xcodebuild is asked once, and again only when the project changes."""

import contextlib
from dataclasses import asdict, dataclass
from typing import Any

from ..core.errors import DebuggerError, nearest
from ..core.files import read_record, write_record
from ..core.programs import find_program
from ..core.text import one_line
from ..tools.xcode_files import (
    APPLICATION,
    own_projects,
    read_scheme,
    readable_projects,
    scheme_files,
)
from ..tools.xcodebuild import Listing
from .plan import Workshop
from .stamps import contents_of

_VERSION = 1
_SHOWN = 20


@dataclass(frozen=True)
class Schemes:
    names: list[str]
    apps: list[str]  # the ones that build an app
    configurations: list[str]

    def default(self, container_name: str) -> str | None:
        if container_name in self.names:
            return container_name
        candidates = self.apps or self.names
        return candidates[0] if len(candidates) == 1 else None


def remembered_schemes(shop: Workshop) -> Schemes | None:
    record = read_record(shop.memory("schemes"), _VERSION)
    return Schemes(**record["schemes"]) if record and record["basis"] == _basis(shop) else None


def list_schemes(shop: Workshop) -> Schemes:
    """Where there is no xcodebuild, as far as the project's files tell."""
    shop.scope.progress("Listing schemes")
    projects = readable_projects(shop.container)
    if can_ask := find_program("xcodebuild"):
        listing = shop.xcodebuild.listing(shop.container)
    else:
        made_up = [t.name for p in projects for t in p.targets if t.product_type == APPLICATION]
        listing = Listing("", sorted({*scheme_files(shop.container), *made_up}), [], [])
    apps = {t.name for p in projects for t in p.targets if t.product_type == APPLICATION}
    for name, file in scheme_files(shop.container).items():
        with contextlib.suppress(DebuggerError):
            scheme = read_scheme(file)
            products = [scheme.launches] if scheme.launches else scheme.builds[:1]
            is_app = any(product.endswith(".app") for product in products)
            # An extension's scheme launches the app that hosts it.
            is_app &= not any(product.endswith(".appex") for product in scheme.builds[:1])
            (apps.add if is_app else apps.discard)(name)
    configurations = listing.configurations or [c for p in projects for c in p.configurations]
    schemes = Schemes(
        listing.schemes,
        [name for name in listing.schemes if name in apps],
        list(dict.fromkeys(configurations)),
    )
    if can_ask:
        record = {"basis": _basis(shop), "schemes": asdict(schemes)}
        write_record(shop.memory("schemes"), _VERSION, record)
    return schemes


def choose_scheme(shop: Workshop, named: str | None, configuration: str | None) -> str:
    schemes = remembered_schemes(shop)
    if schemes is None or (named and named not in schemes.names):
        schemes = list_schemes(shop)
    # xcodebuild would quietly build the default configuration instead.
    if configuration and schemes.configurations and configuration not in schemes.configurations:
        raise _unknown(shop, "configuration", configuration, schemes.configurations)
    if named and named not in schemes.names:
        raise _unknown(shop, "scheme", named, schemes.apps + schemes.names)
    if chosen := named or schemes.default(shop.container.stem):
        return chosen
    if not schemes.names:
        raise DebuggerError(
            "not_found",
            f"{shop.container.name} has no schemes.",
            "In Xcode, tick Shared under Product > Scheme > Manage Schemes.",
        )
    candidates = schemes.apps or schemes.names
    raise DebuggerError(
        "ambiguous",
        f"{len(candidates)} schemes of {shop.container.name} could be meant.",
        "Pass scheme as one of the candidates, or set it in .device-debugger.json.",
        candidates=candidates[:_SHOWN],
    )


def _unknown(shop: Workshop, kind: str, name: str, known: list[str]) -> DebuggerError:
    spelled = {each.lower(): each for each in known}
    close = nearest(name, spelled)
    return DebuggerError(
        "not_found",
        f"{shop.container.name} has no {kind} {one_line(name, 80)}.",
        (f"Did you mean {spelled[close]}? " if close else "") + "inspect lists them all.",
        candidates=list(dict.fromkeys(known))[:_SHOWN],
    )


def _basis(shop: Workshop) -> list[Any]:
    container = shop.container
    files = [project / "project.pbxproj" for project in own_projects(container)]
    files += [container / "contents.xcworkspacedata", *scheme_files(container).values()]
    return [[file.name, contents_of(file)] for file in files]
