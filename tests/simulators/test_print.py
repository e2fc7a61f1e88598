"""Whether an app's print, NSLog and os_log arrive, whichever way simctl and iOS treat them."""

import os

import psutil

from amplifier_module_tool_device_debugger.targets.simulator.capture import OutputFile
from support.agent import texts
from support.standins.simctl import world

SILENCE = {"expect": [{"no_log": "error"}], "settle_s": 0}


def test_an_empty_file_is_trusted_only_if_the_app_writes_to_it(agent, simulator):
    assert "warnings" not in simulator.launch(agent, "os_log('ready'); idle()")
    assert agent.ok("run", **SILENCE)["verdict"] == "passed"
    with simulator.state() as device:
        device["drops_stdout"] = True
    launched = simulator.launch(agent, "print('error'); os_log('ready'); idle()")
    assert "that print may be lost" in launched["warnings"][0]
    assert agent("run", **SILENCE)["verdict"] == "inconclusive"


def test_print_arrives_where_only_the_c_library_unbuffers_it(agent, simulator):
    with simulator.state() as device:
        device["unbuffered_by"] = ("STDBUF1", "U")
    assert texts(simulator.launch(agent, timeout_s=20)) == ["ready"]


def test_a_message_that_the_stream_drops_unannounced_is_noticed(agent, simulators, simulator):
    go = str(agent.project / "go")
    code = f"os_log('ready'); wait_for_file({go!r}); os_log('error', is_dropped=True)\n"
    capture = simulator.launch(agent, f"{code}print('done'); idle()")["capture"]
    command = (
        f"touch go; until grep -q error {world.unified_log(simulator.udid)}; do sleep 0.05; done"
    )
    assert agent("run", command=command, **SILENCE)["verdict"] == "inconclusive"
    assert "holds 1 message" in texts(agent.ok("logs", capture=capture))[-1]
    simulators.fault("show", stderr="log: unrecognized option", exit_code=64)
    assert agent.ok("run", **SILENCE)["verdict"] == "passed"


def test_nslog_comes_once_though_the_unified_log_hides_its_values(agent, simulator):
    code = (
        "for whole, hidden in [('in Oslo', 'in <private>'), ('at noon', '<private>')]:\n"
        "    print(f'2026-01-02 10:59:09.870 Weather[980:32510] {whole}', file=sys.stderr)\n"
        "    os_log(hidden, sender=FOUNDATION)\n"
        "os_log('only here: <private>', sender=FOUNDATION); os_log('ready'); idle()"
    )
    simulator.launch(agent, code)
    lines = sorted(text.rpartition("] ")[2] for text in texts(agent.ok("logs")))
    assert lines == ["at noon", "in Oslo", "only here: <private>", "ready"]


def test_a_store_that_dates_messages_later_than_the_stream_shows_no_loss(agent, simulator):
    with simulator.state() as device:
        device["store_lead_s"] = 1.0
    simulator.launch(agent, "os_log('ready', machTimestamp=4711); idle()")
    reply = agent("run", expect=[{"no_log": "error"}], settle_s=1.1)
    assert reply["verdict"] == "passed"


def test_the_store_is_not_asked_when_no_check_reads_the_log(agent, simulators, simulator):
    def shows():
        return sum("show" in argv for argv in simulators.calls("spawn"))

    simulator.launch(agent)
    agent("run", command="true", settle_s=0)
    assert shows() == 0
    agent.ok("run", **SILENCE)
    assert shows() == 1


def test_descriptors_that_macos_fails_to_list_prove_nothing(project, monkeypatch):
    def fail(_):
        raise RuntimeError("proc_pidinfo(PROC_PIDLISTFDS) 2/2 syscall failed")

    monkeypatch.setattr(psutil.Process, "open_files", fail)
    assert not OutputFile("stdout", project, project).is_fed_by(os.getpid())
