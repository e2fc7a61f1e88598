"""Turns a built .app into the `App` to install or launch, once it is known to suit the target."""

import time
from pathlib import Path
from typing import Any

from ..core.errors import DebuggerError
from ..core.text import one_line
from ..targets.abilities.launching import App
from ..targets.target import Target
from .bundles import Bundle, read_bundle
from .freshness import product_stamp
from .models import BuildReply

_SYSTEMS = ("watchOS", "tvOS", "visionOS")


def platform_of(target: Target) -> str:
    if target.traits.is_this_machine:
        return "macOS"
    system = next((name for name in _SYSTEMS if target.os.startswith(name)), "iOS")
    return f"{system} Simulator" if target.traits.is_simulated else system


def app_from_build(reply: BuildReply, target: Target) -> App:
    """Return the app that a build made. A failed build is raised, with its reply as evidence."""
    if failure := reply.error:
        evidence = reply.model_dump(exclude={"summary", "error", "warnings", "left_out"})
        raise DebuggerError(failure.code, failure.message, failure.hint, **evidence)
    if not reply.app_path:
        raise DebuggerError(
            "not_found",
            f"The scheme {reply.build['scheme']} builds no app.",
            "Pass scheme as one that does; inspect what=schemes lists them.",
        )
    bundle = _runnable(Path(reply.app_path), target)
    build = {key: reply.build[key] for key in reply.build if key not in ("bundle_id", "platform")}
    build |= {"warnings": reply.counts["warnings"]} if reply.counts.get("warnings") else {}
    build |= {"notes": reply.notes} if reply.notes else {}
    return _app(bundle, build)


def app_at(path: Path, target: Target) -> App:
    """Return an app that was built elsewhere. Its build id changes when any of its files does."""
    bundle = _runnable(path, target)
    built_at = time.localtime(bundle.executable.stat().st_mtime)
    build = {
        "id": product_stamp(bundle.path)[:8],
        "version": bundle.version,
        "built_at": time.strftime("%Y-%m-%dT%H:%M:%S%z", built_at),
    }
    return _app(bundle, build)


def _runnable(path: Path, target: Target) -> Bundle:
    bundle, wanted = read_bundle(path), platform_of(target)
    # A Vision Pro also runs the iPhone's apps.
    if bundle.platform not in (None, wanted, wanted.replace("visionOS", "iOS")):
        kind = " device" if bundle.platform == "iOS" else ""
        raise DebuggerError(
            "mismatch",
            f"{bundle.path.name} is built for {bundle.platform}{kind}, "
            f"and {target.label} needs a build for {wanted}.",
            "Let launch build it for this target, or pass an app that was built for it.",
        )
    if not bundle.executable.is_file():
        raise DebuggerError(
            "invalid_input",
            f"{bundle.path} has no executable {bundle.executable.name}: its build did not finish.",
            "Build it again.",
        )
    return bundle


def _app(bundle: Bundle, build: dict[str, Any]) -> App:
    name = one_line(bundle.path.stem, 60)
    return App(name, bundle.bundle_id, str(bundle.path), bundle.bundle_id, build)
