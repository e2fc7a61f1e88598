"""Which lldb-dap is chosen, and what doctor says of it."""

import os

import pytest

PLAIN, SWIFTS = "lldb version 19.1.7", "lldb version 17.0.0\nSwift version 6.0.3"


def install(folder, version, *more):
    """Make a folder of programs that only say their version."""
    folder.mkdir(parents=True)
    for name in ("lldb", "lldb-dap", *more):
        (folder / name).write_text(f"#!/bin/sh\necho '{version}'\n")
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture
def check(agent):
    return lambda: next(each for each in agent("doctor")["checks"] if each["name"] == "debugger")


@pytest.fixture
def on_path(tmp_path, monkeypatch):
    folder = install(tmp_path / "on-path", PLAIN)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return folder


def test_an_lldb_without_swift_is_a_warning_only_in_a_swift_project(check, project, on_path):
    assert check()["status"] == "ok" and "cannot read Swift" in check()["detail"]
    (project / "Package.swift").touch()
    assert check()["status"] == "warn" and "swift.org" in check()["remediation"]


def test_the_toolchains_lldb_is_preferred_once_it_has_python(check, project, on_path, tmp_path):
    (project / "Package.swift").touch()
    toolchain = install(tmp_path / "toolchain/bin", SWIFTS, "swift", "swift-frontend").resolve()
    (on_path / "swift").symlink_to(toolchain / "swift")
    without = check()
    assert str(on_path) in without["detail"] and "lacks lldb's Python" in without["remediation"]
    (toolchain.parent / "local/lib/python3.11/dist-packages/lldb").mkdir(parents=True)
    assert (check()["status"], check()["detail"]) == ("ok", f"lldb-dap is {toolchain}/lldb-dap.")
