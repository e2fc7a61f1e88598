"""Tests never reach the machine's own Apple tools, however a program is looked up."""

import os
import shlex
import shutil
import subprocess
import sys

from support.agent import ROOT
from support.chosen_path import OUTER_VARIABLE, choose, chosen_path, temporary_choices
from support.needs import need_program
from support.sshd import mac  # noqa: F401 (a fixture)

APPLE_TOOLS = ["xcrun", "xcodebuild", "xcode-select", "axe", "idb", "idb_companion", "security"]
APPLE_TOOLS += ["open", "log", "codesign", "system_profiler", "atos", "sample", "pod"]


def test_the_product_finds_no_apple_tool(agent):
    assert not agent("doctor")["tiers"]["simulator"]
    assert [row["tier"] for row in agent.ok("list_targets")["targets"]] == ["host"]
    assert list(filter(shutil.which, APPLE_TOOLS)) == []


def test_decoys_on_the_outer_path_are_never_run(tmp_path):
    decoys, calls = tmp_path / "decoys", tmp_path / "calls"
    decoys.mkdir()
    for name in APPLE_TOOLS:
        (decoys / name).write_text(f"#!/bin/sh\necho {name} >> {shlex.quote(str(calls))}\n")
        (decoys / name).chmod(0o755)
    env = dict(os.environ)
    env["PATH"] = f"{decoys}{os.pathsep}{env.pop(OUTER_VARIABLE)}"
    subprocess.run(["xcrun"], env=env, check=True)  # outside the suite, a decoy does answer

    test = f"{__file__}::{test_the_product_finds_no_apple_tool.__name__}"
    argv = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", test]
    argv += ["--basetemp", tmp_path / "inner"]
    done = subprocess.run(argv, env=env, cwd=ROOT, capture_output=True, text=True)
    assert calls.read_text() == "xcrun\n"
    assert "1 passed" in done.stdout, done.stdout


def test_a_login_shell_keeps_the_chosen_path(agent, project):
    agent("run", command='printf %s "$PATH" > path')
    assert (project / "path").read_text() == chosen_path()


def test_the_far_end_of_ssh_keeps_the_chosen_path(agent, mac):  # noqa: F811
    seen = mac.folder / "seen"
    line = f'echo "$PATH" >> {shlex.quote(str(seen))}'
    agent.ok("launch", program="sh", args=["-c", f"{line}; echo up; sleep 60"], ready="up")
    agent("run", command=line)
    paths = seen.read_text().splitlines()
    outside = [
        {folder for folder in path.split(os.pathsep) if not folder.startswith(str(mac.folder))}
        for path in paths
    ]
    assert outside == [{chosen_path()}] * 2


def test_a_needed_program_is_on_the_path_for_one_test():
    assert not shutil.which("du")
    with temporary_choices():
        found = need_program("du")
        assert os.path.samefile(shutil.which("du"), found)  # noqa: PTH121
    assert not shutil.which("du") and choose("no-such-program") is None
