import json
import subprocess
from pathlib import Path

from amplifier_module_tool_device_debugger.verify.repeats import ruled_out
from support.agent import CLI, texts
from support.xcode_project import git


def flaky(counter, fails_at):
    """A price that is wrong in one launch."""
    return (
        f"file = open({str(counter)!r}, 'a'); file.write('x'); file.flush()\n"
        f"def total(n): return -file.tell() if file.tell() == {fails_at} else n * 2\n"
    )


def test_one_failure_is_flaky_and_its_evidence_is_kept(agent, till, tmp_path):
    till.write({"price.py": flaky(tmp_path / "count", 2)})
    reply = agent.fails("verification_failed", "verify", **till.check(repeat=3))
    assert reply["runs"] == {"passed": 2, "failed": 1, "inconclusive": 0}
    assert reply["summary"].startswith("Failed: flaky, 1 of 3 runs failed. Run 2:")
    assert "total -2" in texts(reply) == texts(agent.ok("logs", capture=reply["capture"]))[1:]
    report = Path(agent.ok("report")["markdown_path"]).read_text()
    assert "2 passed, 1 failed" in report and report.count("send_input") == 1


def test_a_flow_that_always_passes_says_what_it_rules_out(agent, till, tmp_path):
    till.write({"price.py": flaky(tmp_path / "count", 0)})
    check = till.check()
    launch = {key: check.pop(key) for key in ("program", "args", "ready")}
    till.write({"a.flow.yaml": json.dumps(check | {"launch": launch})})
    reply = agent.ok("run_flow", path="a.flow.yaml", repeat=2)
    assert "2 runs of 2" in reply["summary"] and "above 78%" in reply["summary"]
    assert (tmp_path / "count").read_text() == "xx"
    till.write({"b.flow.yaml": json.dumps(check)})
    assert (
        "no app"
        in agent.fails("invalid_input", "run_flow", path="b.flow.yaml", repeat=2)["summary"]
    )
    assert "repeat" in agent.fails("invalid_input", "verify", repeat=0)["summary"]


def test_the_rate_that_is_ruled_out():
    for passes, rate in ((10, "26%"), (30, "9.6%"), (59, "5%")):
        assert f"above {rate}," in ruled_out(passes)


def test_a_proof_of_a_flaky_bug_says_that_it_may_be_luck(agent, till, tmp_path):
    till.write({"price.py": flaky(tmp_path / "count", 2)})
    till.commit()
    till.fix()
    reply = agent.ok("prove", **till.check(repeat=2))
    assert reply["before"]["runs"]["failed"] == 1 and reply["after"]["runs"]["passed"] == 2
    assert "50% of the time" in reply["warnings"][0]


def test_git_bisect_skips_a_commit_that_does_not_build(till):
    for script in ("echo good", "echo good; true", "if", "echo good; :", "echo bad", "echo worse"):
        till.write({"app.sh": script})
        till.commit()
    culprit = git(till.top, "rev-parse", "HEAD~1").strip()
    git(till.top, "bisect", "start", "HEAD", "HEAD~5")
    check = ["--build-command", "sh -n app.sh", "--expect", '{"log": "good"}', "--", "sh", "app.sh"]
    said = git(till.top, "bisect", "run", CLI, "verify", "--bisect", *check)
    assert f"{culprit} is the first bad commit" in said
    assert "# skip:" in git(till.top, "bisect", "log")
    wrong = subprocess.run([CLI, "verify", "--bisect", "--repeat", "0"], capture_output=True)
    assert wrong.returncode == 128
