"""Stepping, breakpoints and watchpoints, under real lldb."""

from support.debuggee import at, line_of


def line(reply):
    return reply["source"]["line"]


def value(agent, name):
    return agent.ok("debug_inspect", variable=name)["variables"][0].rpartition(" = ")[2]


def test_stepping_replies_with_each_new_place(agent, start):
    first = start("count", control=True, breakpoints=[at("call")])
    assert line(first) == line_of("call") and "breakpoint 1" in first["reason"]
    agent.ok("breakpoint", action="remove", id=1)
    inside = agent.ok("debug_step", action="into")
    assert line(inside) == line_of("in twice") and inside["stop"] == first["stop"] + 1
    assert agent.ok("debug_step", action="out")["returned"] == "(int) result = 0"
    assert line(agent.ok("debug_step")) == line_of("add")
    agent.fails("not_found", "debug_step", location="nowhere.c:1")
    assert line(agent.ok("debug_step", location=at("counted"))) == line_of("counted")
    assert value(agent, "total") == "2450" and "breakpoints" not in agent.ok("breakpoint")
    assert agent.ok("debug_step", action="continue")["exit_code"] == 0
    stale = agent.ok("debug_inspect")
    assert stale["stale"] and stale["state"] == "exited" and line(stale) == line_of("counted")


def test_a_condition_passes_over_every_other_hit(agent, start):
    start("count", control=True, breakpoints="count")
    agent.fails("denied", "breakpoint", location=at("add"), condition="i = 40")
    added = agent.ok("breakpoint", location=at("add"), condition="i == 40")
    assert line(added) == line_of("add")
    assert "pending" in agent.ok("breakpoint", location="no_such_function")["summary"]
    agent.ok("debug_step", action="continue", duration_s=60)
    assert (value(agent, "i"), value(agent, "doubled")) == ("40", "80")
    agent.fails("not_found", "breakpoint", action="remove", id="w7")


def test_a_watchpoint_stops_at_the_write(agent, start):
    start("count", control=True, breakpoints="count")
    agent.fails("not_found", "breakpoint", variable="missing")
    added = agent.ok("breakpoint", variable="total", condition="total > 10")
    assert "watchpoint" in agent.ok("debug_step", action="continue", duration_s=60)["reason"]
    assert value(agent, "total") == "12"
    agent.ok("breakpoint", action="remove", id=added["breakpoints"][0]["id"])


def test_control_is_needed_and_a_running_app_can_be_paused(agent, start):
    start("serve", ready="ready")
    agent.fails("denied", "debug_step", action="pause")
    agent.fails("denied", "breakpoint", location="count")
    assert agent.ok("debug_step", action="pause", control=True)["reason"] == "paused"
    going = agent.ok("debug_step", action="continue", control=True, duration_s=0)
    assert going["state"] == "running" and "frames" not in going
    assert agent.ok("debug_inspect")["stale"] is True

    agent.ok("breakpoint", location="count", control=True)
    hit = agent("run", command="touch count; sleep 600", expect=[{"log": "counted"}])
    assert hit["verdict"] == "inconclusive" and "stopped in the debugger at count" in hit["summary"]
    assert "stale" not in agent.ok("debug_inspect")
    agent.ok("debug_stop")
    agent.ok("wait", match="counted 2450")


def test_a_debugger_that_has_ended_does_not_ask_for_control(agent, start):
    start("serve", ready="ready")
    agent.ok("debug_stop", keep_app=False)
    assert "has ended" in agent.fails("not_ready", "debug_step")["summary"]
    assert "has ended" in agent.fails("not_ready", "breakpoint", location="count")["summary"]
