"""`debug=true`: the loop, with the app held at its fault."""

import psutil

from support.agent import is_alive
from support.debuggee import at, line_of
from support.screens import widget
from support.simulator import BUNDLE_ID


def test_verify_replies_with_the_faulting_line_and_restart_replaces_the_held_app(agent, orders):
    reply = agent(
        "verify",
        program="./orders",
        args=["serve"],
        ready="ready",
        debug=True,
        command="touch crash; sleep 600",  # as a client would wait for its answer
    )
    crash = reply["crash"]
    assert (reply["verdict"], reply["state"]) == ("failed", "held")
    assert crash["source"]["line"] == line_of("fault") and "customer=NULL" in crash["variables"][0]
    assert agent.ok("debug_inspect", job=crash["debugger"], variable="order->id")["variables"] == [
        "(int) order->id = 8"
    ]
    agent.ok("debug_command", lldb_command="up")
    assert agent.ok("status")["crash"]["source"] == crash["source"]

    again = agent.ok("restart", command="touch ping", expect=[{"log": "pong"}])
    assert not is_alive(reply["pid"]) and len(agent.ok("status")["jobs"]) == 1
    assert "Terminated" in agent.ok("terminate")["summary"] and not is_alive(again["pid"])
    assert "jobs" not in agent.ok("status")


def test_a_launch_that_faults_is_a_failure(agent, orders):
    reply = agent.fails("tool_failed", "launch", program="./orders", debug=True, ready="never")
    assert reply["crash"]["frames"][0]["symbol"] == "initial"
    stopped = agent.ok("stop")["summary"]
    assert "1 app still held in the debugger" in stopped and "running" not in stopped


def test_a_simulator_app_is_caught_from_its_start(agent, orders, simulator, simulators):
    simulator.install(orders)
    brief = agent.ok("debug_start", target=simulator.udid, bundle_id=BUNDLE_ID)
    assert brief["source"]["line"] == line_of("fault")
    assert "-w" in simulators.calls("launch")[0]
    assert agent.ok("debug_stop")["state"] == "exited"


def test_the_screen_of_a_stopped_app_says_so(agent, orders, simulator):
    app = simulator.launch(agent, orders, args=["serve"])
    agent.ok("debug_start", capture=app["capture"])
    reply = agent.fails("not_ready", "ui_dump", target=simulator.udid)
    assert "stopped in the debugger" in reply["summary"]
    agent.ok("terminate")
    assert not is_alive(app["pid"])


def test_a_tap_that_hits_a_breakpoint_says_where_the_app_stopped(agent, orders, screen):
    app = screen.simulator.launch(agent, orders, args=["serve"])
    order = f"{psutil.Process(app['pid']).cwd()}/count"
    screen.show(widget("button", "Count", on_tap={"touch": order}))
    agent.ok("debug_start", capture=app["capture"], control=True)
    agent.ok("breakpoint", action="add", location=at("counted"))
    agent("debug_step", action="continue", timeout_s=0.5)
    reply = screen.ok("tap", selector="Count", settle_s=30)
    assert f"stopped in the debugger at count, {at('counted')}" in reply["summary"]
    assert "changed" not in reply and "debug_step" in reply["warnings"][-1]
    agent.ok("terminate")
