"""Whether the last build still stands. Deciding runs no xcodebuild, and doubt means building."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..core.files import read_record, write_record
from ..core.store import short_hash
from ..core.text import counted
from ..tools.xcode_files import scheme_files
from .inputs import Fingerprint, changed_files, take_fingerprint
from .plan import Plan, Workshop
from .pods import pod_state
from .schemes import remembered_schemes
from .stamps import contents_of, digest_of, files_under

_VERSION = 1


@dataclass(frozen=True)
class LastBuild:
    choices: dict[str, Any]
    fingerprint: Fingerprint
    edited_meanwhile: list[str]
    app_path: str
    product: str
    build: dict[str, Any]  # names it in replies


@dataclass
class Freshness:
    reasons: list[str] = field(default_factory=list)  # for building; none means up to date
    files: list[str] = field(default_factory=list)
    pod_reason: str | None = None
    last: LastBuild | None = None

    @property
    def standing(self) -> LastBuild | None:
        return None if self.reasons else self.last


def choices_of(shop: Workshop, plan: Plan, scheme: str | None) -> dict[str, Any]:
    return {
        "scheme": scheme,
        "private scheme": _private_scheme(plan, scheme),
        "configuration": plan.configuration,
        "destination": plan.destination,
        "bundle_id setting": plan.bundle_id,
        "list of build_args": short_hash(json.dumps(plan.build_args)),  # they may hold secrets
        "Xcode version": shop.xcodebuild.identity(),
    }


def _private_scheme(plan: Plan, scheme: str | None) -> str | None:
    """It picks the configuration, and lies in xcuserdata, which the fingerprint passes over."""
    file = scheme_files(plan.container).get(scheme or "")
    return contents_of(file) if file and "xcuserdata" in file.parts else None


def assess(shop: Workshop, plan: Plan) -> Freshness:
    found = Freshness(pod_reason=pod_state(shop).reason, last=last_build(shop, plan))
    if found.pod_reason and plan.install_pods:
        found.reasons.append(found.pod_reason)
    if (last := found.last) is None:
        found.reasons.append("there is no finished build to reuse")
        return found
    schemes = None if plan.scheme else remembered_schemes(shop)
    scheme = plan.scheme or (schemes.default(plan.container.stem) if schemes else None)
    for name, value in choices_of(shop, plan, scheme).items():
        if last.choices.get(name) != value:
            is_unknown = name == "scheme" and scheme is None
            found.reasons.append("the project changed" if is_unknown else f"the {name} changed")
    if product_stamp(Path(last.app_path)) != last.product:
        found.reasons.append("the built app was deleted or altered")
    now = take_fingerprint(shop, plan, last.fingerprint)
    if doubt := now.doubt or last.fingerprint.doubt:
        found.reasons.append(f"changes cannot be tracked: {doubt}")
        return found
    if changed := changed_files(shop, last.fingerprint, now):
        found.reasons.append(f"{counted(len(changed), 'file')} changed")
    if last.edited_meanwhile:
        found.reasons.append("files were edited during the last build")
    found.files = sorted({*changed, *last.edited_meanwhile})
    return found


def product_stamp(app: Path) -> str:
    return digest_of(files_under(app))


def last_build(shop: Workshop, plan: Plan) -> LastBuild | None:
    record = read_record(_memory(shop, plan), _VERSION) or {}
    try:
        return LastBuild(fingerprint=Fingerprint(**record.pop("fingerprint")), **record)
    except (KeyError, TypeError):
        return None


def remember_build(shop: Workshop, plan: Plan, build: LastBuild) -> None:
    write_record(_memory(shop, plan), _VERSION, asdict(build))


def forget_build(shop: Workshop, plan: Plan) -> None:
    """Done before xcodebuild starts, so that one that fails or is killed vouches for nothing."""
    _memory(shop, plan).unlink(missing_ok=True)


def _memory(shop: Workshop, plan: Plan) -> Path:
    return shop.memory(f"build-{short_hash(f'{plan.derived_data} {plan.platform}')}")
