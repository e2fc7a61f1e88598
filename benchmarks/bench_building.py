"""Reading build logs, and deciding that nothing needs building."""

import json
import os
import subprocess
import sys
import time

from harness import Figure, compare

from amplifier_module_tool_device_debugger.build.builder import project_builder
from amplifier_module_tool_device_debugger.build.models import BuildOptions
from amplifier_module_tool_device_debugger.core.models import Request
from amplifier_module_tool_device_debugger.operations.dispatch import open_call
from amplifier_module_tool_device_debugger.targets.target import Target
from support.agent import CLI, Agent
from support.needs import CORPUS
from support.standins import StandIns, state
from support.xcode_project import XcodeProject, git

LARGE_LOG = CORPUS / "xcodebuild/success-large-xcode26.log"
# A fresh parent, because a child's peak starts from its parent's size.
PEAK_OF = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, "
    "stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def figures(project):
    if LARGE_LOG.exists():
        yield from large_log(Agent(project))
    yield failed_build(Agent(project), project)
    yield huge_log(project)
    before = dict(os.environ)
    try:
        yield from nothing_changed(project)
    finally:
        os.environ.clear()
        os.environ.update(before)


def large_log(agent):
    def explain():
        return agent.ok("explain", path=str(LARGE_LOG))

    def grep():
        subprocess.run(["grep", "-cE", "error|warning", LARGE_LOG], capture_output=True, check=True)

    reply = explain()
    assert len(reply["warnings"]) == 5
    yield Figure("reply to a 2.7 MB build log", len(json.dumps(reply)), 1200, "bytes")
    yield compare("explaining it, against grep -c", explain, grep, 12, runs=15)


def failed_build(agent, project):
    """Many long errors, each with notes, and as many warnings."""
    said = "/app/Sources/Feature/File{0}.swift:{0}:1: {1}: " + "cannot convert this value " * 12
    rows = (said.format(n, level) for n in range(1, 200) for level in ("warning", "error", "note"))
    (project / "failed.log").write_text("\n".join([*rows, "** BUILD FAILED **"]))
    reply = agent.ok("explain", path="failed.log")
    return Figure("reply to a build with 199 long errors", len(json.dumps(reply)), 2500, "bytes")


def huge_log(project):
    """Every warning and test is distinct, which is the worst case for memory."""
    log = project / "huge.log"
    with log.open("w") as file:
        for n in range(200_000):
            file.write(
                f"SwiftCompile normal arm64 /app/F{n}.swift (in target 'App' from project 'App')\n"
                f"    cd /app\n    swift-frontend {'-I /app/include ' * 18}\n"
                f"/app/F{n}.swift:1:1: warning: variable 'v{n}' was never used\n"
                f"Test Case '-[AppTests.Suite test{n}]' passed (0.001 seconds).\n"
            )
    size_mb = log.stat().st_size / 1e6
    argv = [sys.executable, "-c", PEAK_OF, CLI, "explain", str(log), "--json"]
    peak = int(subprocess.run(argv, capture_output=True, check=True, cwd=project).stdout)
    log.unlink()
    peak_mb = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Figure("memory to explain a 100 MB log", peak_mb, 80, "MB", f"{size_mb:.0f} MB read")


def nothing_changed(project):
    stand_ins = StandIns(project / "stand-ins", os.environ.__setitem__)
    xcode = XcodeProject(project / "app", stand_ins)
    for n in range(20_000):
        xcode.write(f"Modules/M{n // 100}/F{n}.swift", f"// {n}\n")
    time.sleep(1.1)  # or git would distrust its index, and read every file
    xcode.commit()
    xcode.edit("print('dirty')")
    caller = Agent(xcode.root).caller
    target = Target("0A1B", "iPhone", "simulator", "iOS 26.5", "Booted")
    with state("simctl") as saved:
        saved["devices"] = {target.id: {}}

    def decide():
        builder = project_builder(open_call(caller, Request(), 120))
        return builder.build_app(BuildOptions(), target, force=False)

    decide()
    calls = len(stand_ins.calls("xcodebuild"))
    name = "deciding not to build 20,000 files, against git status"
    yield compare(name, decide, lambda: git(xcode.root, "status"), 2, runs=15)
    yield Figure("xcodebuild runs meanwhile", len(stand_ins.calls("xcodebuild")) - calls, 0, "runs")
