"""Launching and attaching under real lldb, and every way of ending."""

import json
import os
import signal
import subprocess
from dataclasses import asdict
from pathlib import Path

import psutil
import pytest

from amplifier_module_tool_device_debugger.core.jobs.start import start_job
from amplifier_module_tool_device_debugger.core.models import Request
from amplifier_module_tool_device_debugger.core.processes import ProcessId
from amplifier_module_tool_device_debugger.core.store import Store
from amplifier_module_tool_device_debugger.debug.supervisor import DebuggerSpec, run_debugger
from amplifier_module_tool_device_debugger.operations.dispatch import open_call
from amplifier_module_tool_device_debugger.tools import lldb_dap
from amplifier_module_tool_device_debugger.tools.llvm import require_llvm
from support import debuggee
from support.agent import CLI, eventually, is_alive, store_root
from support.debuggee import line_of
from support.needs import need_program


def answers_ping(agent, project):
    (project / "ping").touch()
    return agent.ok("wait", match="pong")


def supervisor_of(job):
    meta = json.loads((store_root() / "jobs" / job / "meta.json").read_text())
    return psutil.Process(meta["supervisor"]["pid"])


def test_the_brief_of_a_null_field_shows_it_and_is_small(agent, start):
    brief = start("null")
    assert brief["ok"] and brief["signal"] == "SIGSEGV"
    assert [frame["symbol"] for frame in brief["frames"]] == [
        *("initial", "label", "print_order", "main")
    ]
    assert "width=40" in brief["frames"][1]["args"]
    assert "customer=NULL" in brief["variables"][0]
    assert (brief["source"]["file"], brief["source"]["line"]) == ("orders.c", line_of("fault"))
    assert len(json.dumps(brief)) <= 1600

    ended = agent.ok("debug_stop")
    assert ended["signal"] == "SIGSEGV" and not is_alive(brief["pid"])
    assert agent.ok("status")["crash"]["signal"] == "SIGSEGV"
    assert agent.ok("debug_inspect")["stale"] is True


def test_an_assertion_is_shown_at_the_apps_own_frame(start):
    brief = start("assert")
    assert brief["frame"] > 0 and brief["source"]["line"] == line_of("assertion")
    assert "argc == 99" in brief["last_lines"][-1][1]


def test_a_fault_on_another_thread(agent, start):
    assert start("thread")["thread"] == 2
    faulted, waiting = agent.ok("debug_inspect", what="threads")["threads"]
    assert "SIGSEGV" in faulted["reason"] and "reason" not in waiting
    other = agent.ok("debug_inspect", thread=1)
    assert other["frames"][0]["symbol"] != "initial" and "this is thread 1" in other["summary"]
    agent.fails("not_found", "debug_inspect", thread=9)


def test_a_long_cpp_name_loses_its_template_arguments(agent, project):
    (project / "box.cpp").write_text(
        "template <class T> struct AnAllocatorAwareBox {};\n"
        "using Boxes = AnAllocatorAwareBox<AnAllocatorAwareBox<AnAllocatorAwareBox<unsigned>>>;\n"
        "int open_box(Boxes, int *lid) { return *lid; }\n"
        "int main() { return open_box({}, 0); }\n"
    )
    need_program("lldb-dap", "lldb-dap-19")
    subprocess.run([need_program("clang", "clang-19"), "-g", "box.cpp"], cwd=project, check=True)
    summary = agent.ok("debug_start", program="./a.out")["summary"]
    assert "at open_box(AnAllocatorAwareBox<...>, int*), box.cpp:3" in summary


def test_a_deep_recursion_is_shown_once(agent, start):
    brief = start("deep")
    assert "deep recursion" in brief["more_frames"] and len(json.dumps(brief)) < 1800
    page = agent.ok("debug_inspect", what="frames", frame=500, limit=2)
    assert [frame["index"] for frame in page["frames"]] == [500, 501]


def test_a_stripped_program_says_what_is_missing(agent, project):
    debuggee.build(project, "-s")
    brief = agent.ok("debug_start", program="./orders")
    assert brief["frames"][0]["image"] == "orders" and brief["frames"][0]["image_offset"]
    assert "source" not in brief and "-g" in brief["warnings"][0]


@pytest.mark.parametrize("code", [0, 11])
def test_a_program_that_exits_is_not_said_to_have_stopped(agent, start, code):
    reply = start(str(code))
    assert (reply["state"], reply["exit_code"]) == ("exited", code) and "signal" not in reply
    assert agent.ok("status")["captures"][0]["exit_code"] == code
    assert f"code {code}" in agent.fails("not_ready", "debug_command", lldb_command="bt")["summary"]


def test_a_program_that_never_stops_runs_on(agent, start, project):
    reply = start("serve", duration_s=0.3)
    assert (reply["error"]["code"], reply["state"]) == ("timeout", "running")
    answers_ping(agent, project)  # and SIGPIPE and SIGWINCH are no reason to hold it
    agent.fails("not_ready", "debug_inspect", what="variables")
    os.kill(reply["pid"], signal.SIGTERM)
    assert agent.ok("debug_inspect", duration_s=30)["signal"] == "SIGTERM"


def test_a_missed_ready_line_is_named_and_a_survived_signal_is_no_cause(agent, start, project):
    (project / "reload").touch()
    agent.configure(ready_s=0.2)
    reply = start("serve", ready="never printed", duration_s=0)
    assert reply["error"]["code"] == "timeout" and "fits ready" in reply["summary"]
    ended = agent.ok("debug_inspect", duration_s=30)
    assert ended["exit_code"] == signal.SIGHUP and "signal" not in ended
    assert "ended already" in agent.ok("debug_stop")["summary"]


def test_attaching_stops_the_app_and_detaching_frees_it(agent, orders, project):
    app = agent.ok("launch", program="./orders", args=["serve"], ready="ready")
    brief = agent.ok("debug_start", pid=app["pid"])
    assert (brief["reason"], brief["capture"]) == ("paused", app["capture"])
    assert brief["frames"][-1]["symbol"] == "main"
    assert agent.ok("status")["captures"][0]["state"] == "held"
    assert "stopped in the debugger" in agent.fails("not_found", "wait", match="pong")["summary"]
    agent.fails("busy", "debug_start", capture=app["capture"])
    assert agent.ok("debug_stop")["state"] == "detached"
    answers_ping(agent, project)


@pytest.mark.parametrize("victim", ["job", "supervisor", "adapter"])
def test_no_end_of_the_job_leaves_the_app_frozen(agent, orders, project, victim):
    app = agent.ok("launch", program="./orders", args=["serve"], ready="ready")
    job = agent.ok("debug_start", capture=app["capture"])["job"]
    supervisor = supervisor_of(job)
    sockets = [Store(store_root()).socket_path(name) for name in (job, f"{job}.lldb")]
    assert all(socket.exists() for socket in sockets)
    if victim == "adapter":
        next(child for child in supervisor.children() if "lldb" in child.name()).kill()
        eventually(lambda: not is_alive(supervisor.pid))
        assert "lldb-dap died" in agent.fails("tool_failed", "debug_inspect")["summary"]
    else:
        supervisor.send_signal(signal.SIGTERM if victim == "job" else signal.SIGKILL)
        eventually(lambda: "jobs" not in agent.ok("status"))
    answers_ping(agent, project)
    eventually(lambda: not any(socket.exists() for socket in sockets))


def test_a_program_that_no_capture_has_taken_over_ends_with_its_debugger(agent, orders, project):
    call = open_call(agent.caller, Request(), 60)
    adapter = require_llvm(call.scope, "lldb-dap", {})
    spec = DebuggerSpec(adapter, str(project))
    job = start_job(call, "debugger", "orders", run_debugger, spec)
    launching = lldb_dap.launching([str(project / "orders"), "serve"], {}, str(project), os.devnull)
    pid = job.ask(call.scope, "connect", **asdict(launching), is_local=True, capture="c000")["pid"]
    job.stop()
    is_left = is_alive(pid)
    ProcessId.of(pid).send(signal.SIGKILL)
    assert not is_left


def test_a_refused_attach_leaves_nothing_and_a_kill_is_no_crash(agent, start, tmp_path):
    pid = start("serve", ready="ready")["pid"]
    with pytest.MonkeyPatch.context() as elsewhere:
        elsewhere.setenv("DEVICE_DEBUGGER_HOME", str(tmp_path / "another store"))
        assert "could not attach" in agent.fails("denied", "debug_start", pid=pid)["summary"]
        assert "jobs" not in agent.ok("status")
    assert agent.ok("debug_stop", keep_app=False)["state"] == "exited"
    assert not is_alive(pid) and "crash" not in agent.ok("status")


def test_a_script_is_refused_with_the_remedy(agent, orders, project):
    (project / "run.sh").write_text("#!/bin/sh\n")
    (project / "run.sh").chmod(0o755)
    reply = agent.fails("tool_failed", "debug_start", program="./run.sh")
    assert "interpreter" in reply["error"]["hint"]
    assert "jobs" not in agent.ok("status") and "0 captures" in agent.ok("status")["summary"]


def test_wrong_calls(agent, orders, monkeypatch):
    agent.fails("not_found", "debug_inspect")
    agent.fails("not_found", "debug_start", pid=2**31 - 2)
    agent.fails("denied", "debug_start", pid=os.getpid())
    agent.fails("invalid_input", "debug_start", pid=2**31 - 2, program="./orders")
    agent.fails("denied", "debug_start", program="./orders", breakpoints=["main"])
    agent.fails("invalid_input", "debug_inspect", what="threads", variable="x")
    monkeypatch.setenv("PATH", "")
    agent.fails("missing_tool", "debug_start", program="./orders")


def test_the_command_prints_the_brief_and_leaves_nothing(agent, orders, project):
    done = subprocess.run(
        [CLI, "debug", "--", "./orders", "null", "--json"],
        cwd=project,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "customer=NULL" in done.stdout and "// fault" in done.stdout
    assert not done.stdout.startswith("{")
    status = agent.ok("status")
    assert "jobs" not in status and not status["captures"][0]["app_running"]


def test_the_users_lldbinit_is_not_run(start, tmp_path):
    Path("~/.lldbinit").expanduser().write_text(f"platform shell touch {tmp_path / 'ran'}\n")
    assert start("count")["ok"]
    assert not (tmp_path / "ran").exists()
