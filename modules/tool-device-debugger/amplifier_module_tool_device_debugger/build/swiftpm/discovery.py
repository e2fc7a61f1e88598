"""Works out which Swift package a call means, where it is built, and with what plan."""

import contextlib
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...capture.lookup import target_for
from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.programs import find_program
from ...targets.abilities.apps import Launcher
from ...tools.swiftpm.commands import require_swift
from ...tools.xcode.project_files import read_text
from ..freshness import contents_of, files_under
from ..models import BuildOptions, ProductOptions
from ..runs import context_for
from ..xcode.containers import find_container, folders_upwards, has_xcode_project
from ..xcode.discovery import named_output_folder
from ..xcode.plan import xcodebuild
from .plan import PackagePlan

MANIFEST = "Package.swift"
_OUR_FLAGS = {
    "-c": "configuration",
    "--configuration": "configuration",
    "--product": "product",
    "--target": "product",
    "--package-path": "project",
    "--scratch-path": "derived_data",
    "--build-path": "derived_data",
}
# With these swift exits 0 and builds nothing, so the old product would pass for a new one.
_NO_BUILD = re.compile(
    r"-h|--?help(?:-hidden)?|--version|--show-[\w-]+-path|--skip-build|--print-[\w-]+-graph"
    r"|-l|--list-tests"
)
_IMPORT = re.compile(r"(?:@\w+\s+|(?:public|package|internal|private)\s+)*import (?:\w+ )?(\w+)")
_NOT_ON_A_MAC = {"UIKit", "WatchKit", "CarPlay", "MessageUI", "MobileCoreServices"}


def find_manifest(call: Call) -> Path | None:
    """Find the nearest Package.swift, unless the call is about an Xcode project."""
    settings = call.settings
    if call.project.container or settings.workspace or settings.pre_build:
        return None
    files = (folder / MANIFEST for folder in folders_upwards(call))
    manifest = next((file for file in files if file.is_file()), None)
    if manifest is None or not has_xcode_project(call):
        return manifest
    # An app's local package is meant only from its own folder, and when no scheme is set.
    with contextlib.suppress(DebuggerError):
        is_local = not find_container(call).is_relative_to(manifest.parent)
        if is_local and manifest.parent == call.project.start and not settings.scheme:
            return manifest
    return None


def seems_executable(manifest: Path) -> bool:
    """Say whether a package has an executable, going by its text. This runs no program."""
    has_main = any(manifest.parent.glob("Sources/*/main.swift"))
    return has_main or bool(re.search(r"\.executable(?:Target)?\b", read_text(manifest)))


def package_plan(call: Call, manifest: Path, options: ProductOptions) -> PackagePlan:
    require_swift()
    settings = call.settings
    build_args = settings.build_args if options.build_args is None else options.build_args
    _check_flags(build_args)
    configuration = (options.configuration or settings.configuration or "debug").lower()
    if configuration not in ("debug", "release"):
        raise DebuggerError(
            "not_found",
            "A Swift package has only the configurations debug and release.",
            "Pass configuration as one of them.",
        )
    named = named_output_folder(call, manifest, options.derived_data)
    product = options.product if isinstance(options, BuildOptions) else None
    return PackagePlan(
        root=call.project.root,
        container=manifest,
        output_folder=named or manifest.with_name(".build"),
        platform="host",
        # Xcode makes a scheme of each product, so either name chooses one.
        product=product or options.scheme or settings.product,
        configuration=configuration,
        build_args=build_args,
    )


def call_for_xcode(call: Call, manifest: Path, target: str | None, product: Any) -> Call | None:
    """Return the call with which Xcode builds the package, or None if swift builds it here."""
    if target or call.settings.target:
        if target_for(call, Launcher, target).traits.is_this_machine:
            return None
    elif product or call.settings.product or not (framework := _ios_framework(manifest)):
        return None
    elif not find_program("xcodebuild"):
        raise DebuggerError(
            "missing_tool",
            f"This package imports {framework} for iOS, and xcodebuild is not on PATH.",
            "That needs a Mac with Xcode; see doctor. To try swift here anyway, pass target=host.",
        )
    scheme = product or call.settings.scheme or _whole_scheme(call, manifest)
    return replace(
        call,
        project=replace(call.project, container=manifest),
        settings=call.settings.model_copy(update={"scheme": scheme, "install_pods": False}),
    )


def _whole_scheme(call: Call, manifest: Path) -> str | None:
    """Find the scheme that has every test: NAME-Package, or NAME where there is one product."""
    context = context_for(call, manifest)

    def ask() -> dict[str, Any]:
        listing = xcodebuild(context).listing(manifest)
        stated = re.search(r'Package\(\s*name:\s*"([^"]+)"', read_text(manifest))
        names = [stated[1]] if stated else []
        wanted = [name + end for name in (*names, listing.name) for end in ("-Package", "")]
        return {"scheme": next((name for name in wanted if name in listing.schemes), None)}

    scheme: str | None = context.cached("whole-scheme", contents_of(manifest), ask)["scheme"]
    return scheme


def _ios_framework(manifest: Path) -> str | None:
    """Name a framework that the package always imports, and that rules out a build for a Mac."""
    text = read_text(manifest)
    # Without a stated version of macOS, swift builds for one that is older than SwiftUI.
    is_for_ios_alone = ".iOS(" in text and ".macOS(" not in text
    wanted = _NOT_ON_A_MAC | ({"SwiftUI"} if is_for_ios_alone else set())
    names = {"Sources", "Source", "Tests", *re.findall(r'\bpath:\s*"([^"]+)"', text)}
    for name in sorted(names):
        for file in files_under(manifest.parent / name, lambda name: name.startswith(".")):
            if file.endswith(".swift") and (found := wanted & _sure_imports(Path(file))):
                return min(found)
    return None


def _sure_imports(file: Path) -> set[str]:
    """List the modules that a file imports outside any `#if`."""
    modules, depth = set(), 0
    with contextlib.suppress(DebuggerError):
        for line in map(str.strip, re.sub(r"(?ms)^\s*/\*.*?\*/", "", read_text(file)).split("\n")):
            depth += line.startswith("#if") - line.startswith("#endif")
            if not depth and (found := _IMPORT.match(line)):
                modules.add(found[1])
    return modules


def _check_flags(words: list[str]) -> None:
    for before, word in zip(["", *words], words, strict=False):
        flag = "" if before.startswith("-X") else word.partition("=")[0]  # -X passes it on
        if flag in _OUR_FLAGS or _NO_BUILD.fullmatch(flag):
            raise DebuggerError(
                "invalid_input",
                f"build_args cannot hold {flag}: what is launched would not be what was built.",
                f"Use {_OUR_FLAGS[flag]} instead." if flag in _OUR_FLAGS else "Leave it out.",
            )
