"""kill -9 at a random moment of a `verify` whose app goes on to log what it must not."""

import contextlib
import json
import re
import subprocess
import sys
import time

import psutil

from amplifier_module_tool_device_debugger.core.log.format import Kind

from . import tiers
from .world import new_world, unmarked_losses, wait_until

# How each victim's command line looks.
_VICTIMS = {
    "nobody": None,
    "agent": r"-c import json, pathlib",
    "supervisor": r"\.supervisor import .*/jobs/c\w+$",
    "other-supervisor": r"\.supervisor import .*/jobs/[^c]\w+$",
    # A live agent's own call would clean up after a supervisor. Here only the watchdogs can.
    "all": r"\.supervisor import ",
    "watchdog": r"\.watchdog import clean_up_job ",
    "app": r"^\S+ (-\w )*(\S*/)?Weather( -RCT_jsLocation \S+)?$",
    "bridge": r" log stream | --console ",
    "worker": r"/script\.py ",
    "lldb": r"^\S*lldb-dap",
    "proxy-supervisor": r"\.supervisor import .*/jobs/p\w+$",
    "mitmproxy": r"/mitmproxy/script\.py$",
    "driver-supervisor": r"\.supervisor import .*/jobs/i\w+$",
    "companion": r"companion_server ",
    # The command's supervisor has the same prefix, but starts later.
    "metro-supervisor": r"\.supervisor import .*/jobs/j\w+$",
    "metro": r"/react-native start ",
}
CASES = [
    *(("host", each) for each in ("nobody", "agent", "supervisor", "other-supervisor", "app")),
    ("host", "watchdog"),
    *((each, "all") for each in ("host", "simulator", "xcode", "phone", "debugged")),
    *(("simulator", each) for each in ("agent", "supervisor", "app", "bridge")),
    *(("xcode", each) for each in ("agent", "supervisor", "bridge")),
    *(("phone", each) for each in ("agent", "supervisor", "worker")),
    *(("debugged", each) for each in ("agent", "supervisor", "other-supervisor", "app", "lldb")),
    *(("proxied", each) for each in ("nobody", "agent", "all", "proxy-supervisor", "mitmproxy")),
    *(("driven", each) for each in ("nobody", "agent", "all", "driver-supervisor")),
    *(("driven", each) for each in ("worker", "companion")),
    *(("scripted", each) for each in ("nobody", "agent", "all", "metro-supervisor", "metro")),
]
_SIMULATED = ("simulator", "driven", "scripted")
_AGENT = (
    "import json, pathlib, sys; from support.agent import Agent; "
    "print(json.dumps(Agent(pathlib.Path.cwd())(sys.argv[1], **json.loads(sys.argv[2]))))"
)
# It outlasts the kill, then has the app speak. It succeeds whether or not the app does.
_COMMAND = (
    "touch begun; until [ -e killed ]; do sleep 0.02; done; touch speak; "
    "for _ in $(seq 50); do [ -e said ] || sleep 0.02; done"
)
_VERIFY = {"command": _COMMAND, "expect": [{"no_log": "ERROR"}], "settle_s": 1, "timeout_s": 60}
_LATEST_KILL_S = 3.0


def one_round(tier, victim, chance, is_in_window):
    problems = []
    delay_s = _LATEST_KILL_S * chance.random() ** 2  # most of what can go wrong comes early
    when = f"{delay_s:.2f} s after {'the command' if is_in_window else 'it'} began"
    with new_world(problems) as world, getattr(tiers, tier)(world) as launch:
        with _agent(world, "verify", **_VERIFY | launch, ready="line") as agent:
            try:
                if _VICTIMS[victim]:
                    problems += _kill(world, victim, delay_s, chance, is_in_window)
                (world.project / "killed").touch()
                output = agent.communicate(timeout=180)[0]
            finally:
                agent.kill()
        if victim not in ("agent", "all"):
            said = json.loads(output)["summary"] if output else "no reply"
            print(f"       {when}: {said[:120]}", flush=True)
            problems += _check_reply(world, victim, output)
        problems += _check_aftermath(world, tier, victim)
    return [f"killed {when}: {problem}" for problem in problems]


def _agent(world, operation, **parameters):
    """One call from a process of its own, whose jobs end with it."""
    argv = [sys.executable, "-c", _AGENT, operation, json.dumps(parameters)]
    return subprocess.Popen(argv, cwd=world.project, stdout=subprocess.PIPE)


def _matching(world, pattern):
    return [process for process, line in world.processes().items() if re.search(pattern, line)]


def _kill(world, victim, delay_s, chance, is_in_window):
    pattern = _VICTIMS[victim]
    if not (found := wait_until(lambda: _matching(world, pattern), 60)):
        yield "the victim never appeared"
        return
    if is_in_window and not wait_until((world.project / "begun").exists, 60):
        yield "the command never began"
    time.sleep(delay_s)
    if victim != "metro-supervisor":
        found = _matching(world, pattern) or found
    is_all = victim == "all"
    for process in (
        _matching(world, _VICTIMS["agent"]) + found if is_all else [chance.choice(found)]
    ):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def _check_reply(world, victim, output):
    if not output:
        yield "the call broke down, as printed above"
        return
    reply = json.loads(output)
    had_cause = victim == "app" or (world.project / "said").exists()
    is_harmless = victim in ("nobody", "watchdog")
    if (reply["ok"] and had_cause) or (is_harmless and reply.get("verdict") != "failed"):
        yield f"a false verdict: {reply['summary']}"
    # With its only channel gone, the ready line is awaited in vain, and the reply must say why.
    is_deaf = victim == "bridge" and "was not seen, and" in reply["summary"]
    if not reply["ok"] and reply["error"]["code"] == "timeout" and not is_deaf:
        yield f"the call hung: {reply['summary']}"


def _check_aftermath(world, tier, victim):
    """The agent has gone, so all of its jobs must follow, with no further call to help them."""
    is_ios = tier in (*_SIMULATED, "xcode", "phone")
    staying = f"{_VICTIMS['app']}|^launchd_sim "
    yield from world.orphans(lambda line: is_ios and re.search(staying, line))
    had_started = tier in (*_SIMULATED, "xcode") and (world.project / "said").exists()
    if had_started and victim != "app" and not _matching(world, _VICTIMS["app"]):
        yield "an iOS app was ended"
    status = world.agent.ok("status")
    jobs = [job for job in status.get("jobs", []) if job["kind"] != "phone"]  # status may start one
    if jobs or not status["summary"].startswith("0 captures"):
        yield f"nothing runs, yet status says: {status['summary']}"
    if tier != "phone" and (left := [each.name for each in world.store.glob("sockets/*")]):
        yield f"sockets were left behind: {left}"
    for row in status.get("captures", []):
        lines = world.lines_of(row["capture"])
        yield from unmarked_losses(lines)
        is_told = any(line.kind is Kind.GAP or line.text.endswith("ERROR") for line in lines)
        was_awaited = victim not in ("agent", "other-supervisor")  # or else the capture ended first
        if (world.project / "said").exists() and was_awaited and not is_told:
            yield "the app's last words are gone, with no marker"
