"""Launching a real process through the simctl stand-in, and what its capture sees."""

import os
import shlex
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.agent import Agent, eventually, is_alive, texts
from support.simulator import BUNDLE_ID

CHATTY = """
print("printed")
print("to stderr", file=sys.stderr)
nslog("from NSLog\\nsecond line")
nslog("twice"); nslog("twice")
os_log("no subsystem")
os_log("request failed", "Error", "org.library", "net")
os_log("my detail", "Debug", "com.example.weather", "ui")
os_log("framework flood", "Debug", "com.apple.UIKit", sender=UIKIT)
os_log("framework chatter", "Info", "com.apple.UIKit", sender=UIKIT)
os_log("framework fault", "Fault", "com.apple.UIKit", sender=UIKIT)
os_log("an activity", eventType="activityCreateEvent")
os_log("ready")
idle()
"""


@pytest.mark.parametrize("output_files", ["inside", "as given"])
def test_print_stderr_and_os_log_arrive_once_each(agent, simulator, output_files):
    with simulator.state() as device:
        device["output_files"] = output_files
    launched = simulator.launch(agent, CHATTY)
    assert launched["pid"] == simulator.pid_of() and "warnings" not in launched
    assert launched["app"] == {"bundle_id": BUNDLE_ID, "version": "1.0 (1)"}
    lines = [text.rpartition(":4242] ")[2] for text in texts(agent.ok("logs"))]
    assert sorted(lines) == [
        "[debug] [com.example.weather:ui] my detail",
        "[error] [org.library:net] request failed",
        "[fault] [com.apple.UIKit] framework fault",
        "[info] [com.apple.UIKit] framework chatter",
        "from NSLog",
        "no subsystem",
        "printed",
        "ready",
        "second line",
        "to stderr",
        "twice",
        "twice",
    ]
    assert len(texts(agent.ok("logs", level="error"))) == 2


def test_the_apps_lines_and_faults_are_pushed_but_not_chatter(agent, simulator):
    from amplifier_module_tool_device_debugger.core.models import Request
    from amplifier_module_tool_device_debugger.manage.push import Pusher
    from amplifier_module_tool_device_debugger.operations.dispatch import open_call

    simulator.launch(agent, CHATTY)
    note = Pusher().take(open_call(agent.caller, Request(), 60))
    assert all(text in note for text in ("printed", "request failed", "framework fault"))
    assert "chatter" not in note


def test_arguments_and_environment_reach_the_app_as_values(agent, simulator):
    code = "print(sys.argv[1:], len(os.environ['MODE']), 'ready'); idle()"
    reply = simulator.launch(agent, code, name='Mé "téo"', args=["-w", "a b"], env={"MODE": "é x"})
    assert texts(reply) == ["['-w', 'a b'] 3 ready"]


def test_an_app_that_dies_at_once_is_a_failed_launch(agent, simulator):
    reply = simulator.launch(agent, "sys.exit('Fatal error: no config')")
    assert reply["error"]["code"] == "tool_failed" and "not observed" in reply["summary"]
    assert texts(reply) == ["Fatal error: no config"]


def test_a_crash_is_not_hidden_by_a_relaunch(agent, simulator, stand_ins, project):
    go = str(project / "go")
    fatal = "Weather/App.swift:3: Fatal error: no city"
    code = f"os_log('ready'); wait_for_file({go!r}); os.remove({go!r}); sys.exit({fatal!r})"
    pid = simulator.launch(agent, code)["pid"]
    xcrun = stand_ins.root / "bin/xcrun"
    command = (
        f"touch go; while ps -o stat= -p {pid} | grep -qv Z; do sleep 0.1; done; "
        f"{xcrun} simctl launch {simulator.udid} {BUNDLE_ID}"
    )
    agent.configure(settle_s=20)
    reply = agent("run", command=command, expect=[{"log": "ready"}])
    assert reply["verdict"] == "failed" and "no city" in reply["crash"]["message"]


def test_terminate_by_bundle_id_needs_no_capture(agent, simulator):
    pid = simulator.launch(agent)["pid"]
    agent.ok("stop")
    assert "Terminated" in agent.ok("terminate", bundle_id=BUNDLE_ID)["summary"]
    assert not is_alive(pid)
    assert "not running" in agent.ok("terminate", bundle_id=BUNDLE_ID)["summary"]
    agent.fails("invalid_input", "terminate", bundle_id=BUNDLE_ID, target="host")


def test_an_unobserved_end_never_passes(agent, simulator):
    pid = simulator.launch(agent)["pid"]
    reply = agent("run", command=f"kill -9 {pid}", expect=[{"no_log": "error"}])
    assert reply["verdict"] == "inconclusive" and "not observed" in reply["summary"]


def test_stop_keeps_the_app_and_leaves_no_files(agent, simulator):
    launched = simulator.launch(agent)
    assert agent.ok("stop")["ended"][0]["app_running"] is True
    assert not list(simulator.data_path.rglob("stdout"))
    assert "Terminated" in agent.ok("terminate")["summary"] and not is_alive(launched["pid"])


def test_a_termination_is_no_crash_and_is_seen_to_happen(agent, simulators, simulator):
    simulator.launch(agent)
    simulators.fault(
        "terminate", stderr="An error was encountered processing the command (x):", times=1
    )
    agent.fails("tool_failed", "terminate")
    assert agent.ok("terminate")["ended"][0]["state"] == "exited"
    status = agent.ok("status")
    assert "was terminated" in status["summary"] and "crash" not in status


def test_the_capture_follows_a_command_that_reinstalls_and_relaunches(agent, simulator, stand_ins):
    first = simulator.launch(agent, "os_log(f'ready {sys.argv[1:]}'); idle()")
    app = shlex.quote(str(stand_ins.root / "apps/Weather.app"))
    xcrun = stand_ins.root / "bin/xcrun"  # a login shell resets PATH
    command = (
        f"{xcrun} simctl install {simulator.udid} {app} && sleep 2.6 && "
        f"{xcrun} simctl launch {simulator.udid} {BUNDLE_ID} again"
    )
    agent.configure(settle_s=20)
    reply = agent.ok("run", command=command, expect=[{"log": "again"}])
    assert "started again 1 time" in reply["summary"] and "not observed" in reply["summary"]
    row = agent.ok("status")["captures"][0]
    assert (row["capture"], row["pid"]) == (first["capture"], simulator.pid_of())
    assert any("following it" in text for text in texts(agent.ok("logs")))
    # The new process's print goes nowhere, so silence proves nothing.
    assert agent("run", expect=[{"no_log": "x"}], settle_s=0)["verdict"] == "inconclusive"


def test_a_relaunch_that_no_command_made_cannot_pass(agent, simulator, stand_ins):
    pid = simulator.launch(agent, "os_log(f'ready {sys.argv[1:]}'); idle()")["pid"]
    relaunch = [
        stand_ins.root / "bin/xcrun",
        "simctl",
        "launch",
        simulator.udid,
        BUNDLE_ID,
        "again",
    ]
    is_open = threading.Event()
    waiting = Agent(agent.project, progress=lambda text: "Step 2" in text and is_open.set())
    steps = [
        {"operation": "status"},
        {"operation": "metrics", "pid": os.getpid(), "target": "host"},
    ]
    agent.configure(settle_s=20)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(waiting, "run", steps=steps, expect=[{"log": "again"}])
        assert is_open.wait(60)
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: not is_alive(pid))
        subprocess.run(relaunch, check=True, capture_output=True)
    # On a busy machine the relaunch can come too late to be followed, and then it fails.
    assert running.result()["verdict"] in ("inconclusive", "failed")


def test_a_new_launch_is_not_followed_by_the_old_capture(agent, simulator):
    os.kill(simulator.launch(agent)["pid"], signal.SIGKILL)
    eventually(lambda: agent.ok("status")["captures"][0]["state"] == "exited")
    second = agent.ok("restart")
    assert [row["capture"] for row in agent.ok("status")["captures"]] == [second["capture"]]


def test_another_app_with_the_same_folder_name_is_not_captured(agent, simulator, project):
    code = f"print('ready'); wait_for_file({str(project / 'go')!r}); os_log('mine'); idle()"
    mine = simulator.launch(agent, code, name="Runner")["capture"]
    simulator.launch(agent, "os_log('ready, too'); idle()", name="Runner", bundle_id="org.other")
    (project / "go").touch()
    agent.ok("wait", capture=mine, match="mine")
    assert texts(agent.ok("logs", capture=mine)) == ["ready", "mine"]


@pytest.mark.parametrize("loss", ["no files", "no stream", "dropped"])
def test_lost_output_makes_silence_inconclusive(agent, simulators, simulator, loss):
    code = "print('ready'); os_log('ready'); idle()"
    if loss == "no files":
        with simulator.state() as device:
            device["output_files"] = "nowhere"
    elif loss == "no stream":
        simulators.fault("log", stderr="Connection invalid", exit_code=1)
    else:
        code = "os_log('', eventType='lossEvent'); os_log('ready'); idle()"
    simulator.install(code)
    expect = [{"no_log": "error"}]
    reply = agent("verify", bundle_id=BUNDLE_ID, ready="ready", expect=expect, settle_s=0.2)
    assert reply["verdict"] == "inconclusive", reply


def test_attach_joins_the_log_without_restarting(agent, simulator, project):
    code = f"print('ready'); wait_for_file({str(project / 'go')!r}); nslog('later'); idle()"
    launched = simulator.launch(agent, code)
    assert agent.ok("attach", bundle_id=BUNDLE_ID)["capture"] == launched["capture"]
    agent.ok("stop")
    attached = agent.ok("attach", process="Weather")
    assert attached["pid"] == launched["pid"] and "print" in attached["warnings"][0]
    agent.configure(settle_s=20)
    agent.ok("run", command="touch go", expect=[{"log": "later"}])


def test_attach_by_predicate(agent, simulator, project):
    assert "Bad predicate" in agent.fails("invalid_input", "attach", predicate="-x ==")["summary"]
    capture = agent.ok("attach", predicate='subsystem == "org.library"')["capture"]
    simulator.launch(agent, CHATTY)
    assert "request failed" in agent.ok("wait", capture=capture, match=".")["line"][1]
    assert "app_running" not in agent.ok("status", capture=capture)["captures"][0]


def test_attach_refusals(agent, simulator):
    assert (
        "host tier" in agent.fails("unsupported", "attach", target="host", process="x")["summary"]
    )
    simulator.install()
    agent.fails("not_ready", "attach", bundle_id=BUNDLE_ID)
    missing = agent.fails("not_found", "attach", bundle_id="com.example.wether")
    assert BUNDLE_ID in missing["error"]["hint"]
    agent.fails("invalid_input", "attach")
    agent.fails("invalid_input", "attach", bundle_id=BUNDLE_ID, process="Weather")


@pytest.mark.parametrize("flags", ["os.O_APPEND", "0"])
def test_the_raw_output_does_not_outgrow_a_full_log(agent, simulator, project, flags):
    agent.configure(log_limit_mb=0.01)
    simulator.launch(
        agent,
        f"import fcntl; fcntl.fcntl(1, fcntl.F_SETFL, {flags}); print('ready')\n"
        f"wait_for_file({str(project / 'go')!r}); print(('x' * 999 + '\\n') * 3000)\n"
        f"open({str(project / 'done')!r}, 'w'); wait_for_file({str(project / 'end')!r})\n"
        "print('last words')",
    )
    [raw] = simulator.data_path.rglob("stdout")
    (project / "go").touch()
    eventually(lambda: (project / "done").exists() and raw.stat().st_blocks * 512 < 2**20)
    (project / "end").touch()
    eventually(lambda: not raw.exists() and agent.ok("logs", grep="^last words").get("lines"))
