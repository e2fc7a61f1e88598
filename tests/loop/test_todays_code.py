"""A verdict is about the sources as they are, or says that it is not."""

import os
import subprocess
import time

import pytest

from amplifier_module_tool_device_debugger.build.sources import differences, fingerprint
from amplifier_module_tool_device_debugger.build.verdicts import recorded_verdicts
from amplifier_module_tool_device_debugger.core.scope import Scope
from amplifier_module_tool_device_debugger.core.store import Store
from support.agent import store_root
from support.needs import need_program

CHECK = {"expect": [{"log": "ok"}], "settle_s": 0}
PROGRAM = 'int puts(const char *);\nint main() { puts("v1 ok"); }\n'


@pytest.fixture
def compiled(project):
    """`a`, built from a.c a minute ago."""
    need_program("cc")
    (project / "a.c").write_text(PROGRAM)
    subprocess.run(["cc", "-g", "a.c", "-o", "a"], cwd=project, check=True)
    for name, age_s in (("a.c", 120), ("a", 60)):
        os.utime(project / name, (time.time() - age_s,) * 2)


def records(project):
    return list(recorded_verdicts(Store(store_root()), project))


def unverified(project):
    now = fingerprint(Scope(), Store(store_root()), project)
    return differences(Scope(), records(project)[0].sources, now)


def test_a_binary_older_than_its_source_is_inconclusive_until_built(agent, project, compiled):
    (project / "other.c").write_text("int main() {}")
    assert "warnings" not in agent.ok("verify", program="./a", **CHECK)
    (project / "a.c").write_text(PROGRAM.replace("v1", "v2"))
    reply = agent("restart")
    assert reply["verdict"] == "inconclusive" and "a is older than a.c," in reply["summary"]
    assert "Nothing was built" in reply["warnings"][0]
    assert agent("restart", build_command="true")["verdict"] == "inconclusive"
    assert agent.ok("restart", build_command="cc a.c -o a")["lines"][0][1] == "v2 ok"
    assert unverified(project) == []


def test_what_is_only_likely_stale_gets_a_warning(agent, project, compiled):
    (project / "a.h").write_text("")
    assert "older than a.h, so it may" in agent.ok("verify", program="./a", **CHECK)["warnings"][0]
    (project / "a.c").touch()
    wrapped = agent.ok("verify", program="sh", args=["-c", "./a | cat"], **CHECK)
    assert "older than a.c, so it may" in wrapped["warnings"][0]


def test_errors_behind_a_pipe_stop_the_launch_unless_the_program_was_made(agent, project, compiled):
    (project / "a.c").write_text("syntax error")
    agent.configure(build_command="cc a.c -o a 2>&1 | tail -5", program="./a")
    assert agent.fails("build_failed", "verify", **CHECK)["errors"][0]["file"] == "a.c"
    (project / "b.c").write_text(PROGRAM)
    reply = agent.ok("verify", build_command="cc a.c -o a || cc b.c -o a", **CHECK)
    assert "its output has" in reply["warnings"][0]


def test_run_names_the_edits_since_the_launch_and_records_the_old_sources(agent, project):
    (project / "app.sh").write_text("echo ok; date > state.json; exec sleep 600")
    (project / "config.json").write_text("{}")
    (project / "state.json").write_text("{}")
    first = agent.ok("verify", program="sh", args=["app.sh"], ready="ok", **CHECK)
    (project / "README.md").write_text("Notes")
    agent.ok("report", path="report.md")
    run = {"command": "echo 1 >> state.json", "expect": [{"no_log": "bad"}], "settle_s": 0}
    assert "warnings" not in agent.ok("run", **run)
    assert unverified(project) == []
    (project / "app.sh").write_text("echo ok; exec sleep 600")
    (project / "config.json").write_text("[]")
    assert "last edit of app.sh, config.json." in agent.ok("run", **run)["warnings"][0]
    assert unverified(project) == ["app.sh", "config.json"]
    assert "warnings" not in agent.ok("restart", goal="Another goal")
    assert unverified(project) == []
    again, late, early, verified = records(project)
    assert again.check == verified.check != early.check == late.check
    assert (verified.run, verified.verdict) == (first["run"], "passed")


def test_a_record_says_whether_anything_was_checked_and_a_flow_has_one(agent, project):
    agent.ok("verify", program="echo", args=["ok"], settle_s=0)
    flow = "launch: {program: echo, args: [ok]}\nsettle_s: 0\nexpect: [{log: %s}]\n"
    for pattern in ("ok", "missing"):
        (project / "a.flow.yaml").write_text(flow % pattern)
        agent("run_flow", path="a.flow.yaml")
    failed, passed, bare = records(project)
    found = [(each.verdict, each.has_real_check) for each in (failed, passed, bare)]
    assert found == [("failed", True), ("passed", True), ("passed", False)]
    assert failed.check != passed.check and unverified(project) == []


def test_doctor_shows_the_size_of_the_store(agent):
    (Store(store_root()).area("media") / "video").write_bytes(bytes(3 * 2**20))
    (store,) = (check for check in agent.ok("doctor")["checks"] if check["name"] == "store")
    assert "holds 3.0 MB" in store["detail"]
