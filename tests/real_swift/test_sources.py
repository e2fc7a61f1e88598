"""Every Swift file in the repository is valid Swift, as far as this machine can tell."""

import os
import re
from pathlib import Path

import pytest

from support.agent import ROOT
from support.swift import run_tool

EVERYWHERE = {"Swift", "Foundation", "FoundationNetworking", "Dispatch", "Glibc", "Observation"}
EVERYWHERE |= {"XCTest", "Testing", "PackageDescription"}


def swift_files(top):
    for parent, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
        yield from (Path(parent, name) for name in sorted(names) if name.endswith(".swift"))


def needs_apple(files, own_modules=()):
    """An import under `#if` is not counted, since the file can do without it."""
    text = re.sub(r"(?ms)^#if .*?^#endif", "", "\n".join(file.read_text() for file in files))
    imported = set(re.findall(r"(?m)^(?:@\w+ )?import (\w+)", text))
    return bool(imported - EVERYWHERE - set(own_modules))


FILES = sorted(swift_files(ROOT))
PACKAGES = [file.parent for file in FILES if file.name == "Package.swift"]
LOOSE = [file for file in FILES if not any(map(file.is_relative_to, PACKAGES))]


def type_check(file):
    flags = ["-parse-as-library"] if re.search(r"(?m)^@main\b", file.read_text()) else []
    run_tool("swiftc", "-typecheck", *flags, file)


def test_every_file_parses():
    assert FILES
    for file in FILES:
        run_tool("swiftc", "-parse", file)


def test_what_needs_no_apple_framework_type_checks(tmp_path):
    for file in LOOSE:
        # The files of an app's folder use each other, so one Apple import rules them all out.
        if not needs_apple(file.parent.glob("*.swift")):
            type_check(file)
    for number, package in enumerate(PACKAGES):
        modules = [folder.name for folder in package.glob("Sources/*")]
        if not needs_apple(swift_files(package), modules):
            scratch = tmp_path / str(number)
            run_tool("swift", "build", "--build-tests", "--scratch-path", scratch, cwd=package)


def test_a_type_error_is_found(tmp_path):
    file = tmp_path / "wrong.swift"
    file.write_text('#if canImport(UIKit)\nimport UIKit\n#endif\nlet count: Int = "three"\n')
    assert not needs_apple([file])
    with pytest.raises(AssertionError, match="cannot convert value"):
        type_check(file)
