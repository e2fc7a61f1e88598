"""A pass says when it rests on a framework's lines, an unchecked log or a step with no effect."""

from support.agent import python

CHATTY = "os_log('scene error', 'Error', sender=UIKIT); os_log('mine'); idle()"


def test_a_frameworks_lines_are_told_from_the_apps(agent, simulator):
    simulator.install(CHATTY)
    agent.configure(settle_s=20)
    app = {"bundle_id": "com.example.weather", "ready": "scene"}
    reply = agent.ok("verify", **app, expect=[{"log": "error"}, {"log": "mine", "source": "app"}])
    assert "only a framework's lines matched error" in reply["summary"]
    assert "ready matched a framework's line" in reply["summary"]
    assert "caveat" not in reply["checks"][1]
    expect = [{"no_log": "error"}, {"no_log": "error", "source": "app"}]
    expect += [{"log": "error", "source": "app"}, {"log": "error", "source": "system"}]
    reply = agent("verify", **app, expect=expect, settle_s=0)
    assert [check["status"] for check in reply["checks"]] == ["failed", "passed"] * 2
    assert "only a framework's" in reply["summary"] and '"source": "app"' in reply["error"]["hint"]


def test_a_host_program_has_no_system_lines_to_forbid(agent):
    reply = agent("verify", **python("print('a')"), expect=[{"no_log": "a", "source": "system"}])
    assert reply["verdict"] == "inconclusive"


def test_a_pass_says_what_it_could_not_observe(agent, simulators, simulator):
    simulator.launch(agent)
    simulators.fault("show", stderr="log: Could not open local log store", exit_code=1)
    simulators.fault("privacy")
    steps = [{"operation": "permissions", "action": "grant", "service": "photos"}]
    steps += [{"operation": "memory_warning", "settle_s": 0}]
    summary = agent.ok("run", steps=steps, expect=[{"no_log": "denied"}], settle_s=0)["summary"]
    assert "may have been lost unnoticed, since log show failed" in summary
    assert "step 1 (permissions), step 2 (memory_warning) was not observed" in summary
