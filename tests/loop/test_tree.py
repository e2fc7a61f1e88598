"""The app is its process tree: real reloaders, helpers that come and go, and what is not seen."""

import subprocess
import sys

import pytest

from amplifier_module_tool_device_debugger.capture import tree
from amplifier_module_tool_device_debugger.core.exits import exit_watch
from amplifier_module_tool_device_debugger.core.processes import ProcessId
from support.agent import eventually, is_alive, python
from support.fates import RELOADER
from support.needs import need_program
from support.programs import free_port

QUIET = [{"no_log": "never logged"}]
WAITS = """
import os, time
print("ready", flush=True)
while not os.path.exists("go"): time.sleep(0.02)
"""


def shell(line):
    return {"program": "sh", "args": ["-c", line]}


def test_the_status_of_a_process_that_is_not_our_child_is_seen():
    line = "exec 3<&0; sh -c 'echo $$; read x; exit 7' <&3 & exec sleep 60"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["sh", "-c", line], **pipes) as parent:
        watch, pid = exit_watch(), int(parent.stdout.readline())
        watch.add(pid, parent.pid)
        before = watch.poll()[0]
        parent.stdin.close()
        after = eventually(lambda: watch.poll()[0])
        parent.kill()
    assert (before, after) == ({}, {pid: 7})


def test_a_helper_found_before_its_exec_is_not_taken_for_a_worker(monkeypatch):
    monkeypatch.setattr(tree, "_MIN_INTERVAL_S", 600)  # as on a crowded machine
    code = """
import os
if os.fork() == 0:
    os.write(1, b"forked\\n"), os.read(0, 1)
    os.execv("/bin/sh", ["sh", "-c", "echo helping; read line; exit 1"])
os.wait(), os.write(1, b"ended\\n"), os.read(0, 1)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as app:
        watched = tree.ProcessTree(ProcessId.of(app.pid), "c0000")
        for is_urgent in (True, False, True):
            assert app.stdout.readline() and watched.look(is_urgent) == is_urgent
            app.stdin.write(b"\n")
    (ended,) = watched.state().exits
    assert not ended.is_worker and "python" not in ended.name.lower()


def test_node_watch_may_reload_but_its_program_may_not_die(agent, project):
    source = """console.log("ready");
    setInterval(() => { if (require("fs").existsSync("go")) { console.log("saved"); null.x } }, 20)
    """
    (project / "app.js").write_text(source)
    agent.ok("launch", program=need_program("node"), args=["--watch", "app.js"], ready="ready")
    agent.configure(settle_s=20)
    reloaded = agent.ok("run", command="sleep 0.3; echo >> app.js", expect=[{"log": "ready"}])
    assert "was restarted" in reloaded["summary"]
    died = agent("run", command="touch go", expect=[{"log": "Failed running"}])
    assert died["verdict"] == "failed"
    assert "exited with code 1 after TypeError" in died["summary"] and "app.js:2" in died["summary"]
    later = agent("run", command="true", expect=QUIET, settle_s=0.1)
    assert later["verdict"] == "inconclusive" and "nothing took its place" in later["summary"]


def test_uvicorn_may_reload_but_its_worker_may_not_die(agent, project):
    (project / "api.py").write_text("""
import os
async def app(scope, receive, send):
    print("pid", os.getpid(), flush=True)
    if scope["path"] == "/die": os.kill(os.getpid(), 9)
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body"})
""")
    port, curl = free_port(), need_program("curl")
    args = ["-m", "uvicorn", "api:app", "--reload", "--lifespan", "off", "--port", str(port)]
    ready = "Started server process"
    agent.ok("launch", program=sys.executable, args=args, ready=ready, ready_port=port)
    agent.configure(settle_s=20)
    agent.ok("run", command="sleep 0.5; echo >> api.py", expect=[{"log": ready}])
    command = f"{curl} -s --noproxy '*' 127.0.0.1:{port}/die || true"
    died = agent("run", command=command, expect=[{"log": "pid"}])
    assert died["verdict"] == "failed" and "was killed (SIGKILL)" in died["summary"]


def test_the_process_that_a_reload_starts_is_judged_too(agent, project):
    (project / "app.py").write_text(WAITS)
    launch = {"program": sys.executable, "args": ["-c", RELOADER, sys.executable, "app.py"]}
    edit = """echo 'import time; time.sleep(0.5); raise KeyError("typo")' > app.py; touch edited"""
    expect = [{"log": "Traceback"}]
    agent.configure(settle_s=20)
    reply = agent("verify", **launch, ready="ready", command=edit, expect=expect)
    assert reply["verdict"] == "failed" and "KeyError" in reply["summary"]


def test_a_run_that_ends_in_an_exception_does_not_pass_on_its_wrappers_code(agent):
    line = """python3 -c 'import time; print("ready"); time.sleep(0.2); 1 / 0' 2>&1 | tee log"""
    reply = agent("verify", **shell(line), expect=QUIET, settle_s=20)
    assert reply["verdict"] == "failed" and "ZeroDivisionError" in reply["summary"]


def test_a_handled_exception_before_a_clean_exit_passes(agent, project):
    (project / "app.py").write_text(
        WAITS + "import logging\ntry: 1 / 0\nexcept Exception: logging.exception('handled')"
    )
    launch = shell("python3 app.py 2>&1 | tee log")
    agent.ok("verify", **launch, ready="ready", command="touch go", expect=QUIET, settle_s=20)


def test_helpers_that_keep_failing_are_no_fault(agent):
    line = "n=0; while :; do sh -c 'sleep 0.15; exit 1'; n=$((n + 1)); echo round $n; done"
    agent.ok("launch", **shell(line), ready="round 8")
    agent.ok("run", command="true", expect=[{"log": "round"}, *QUIET], settle_s=1)


def test_a_worker_that_is_terminated_and_not_replaced_is_a_doubt(agent, project):
    agent.ok("launch", **shell("sleep 60 & echo $! > worker; echo up; exec sleep 60"), ready="up")
    reply = agent("run", command="kill $(cat worker)", expect=QUIET, settle_s=0.1)
    assert reply["verdict"] == "inconclusive" and "was terminated (SIGTERM)" in reply["summary"]


def after_go(agent, before, after):
    code = f"""import multiprocessing, os, subprocess, sys, time
forks = multiprocessing.get_context("fork")
{before}{WAITS}{after}
open("done", "w"); time.sleep(60)"""
    command = "touch go; until [ -e done ]; do sleep 0.05; done"
    launch = python(code) | {"ready": "ready"}
    return agent("verify", **launch, command=command, expect=QUIET, settle_s=0.1)


RETIREMENTS = {
    "pool": ("pool = forks.Pool(2)", "with pool: pool.map_async(time.sleep, [9, 9]).wait(0.2)"),
    "new one first": (
        "old = subprocess.Popen(['sleep', '60']); time.sleep(0.2)",
        "subprocess.Popen(['sleep', '60']); time.sleep(0.8); old.terminate(); old.wait()",
    ),
    "pipe": ("yes = subprocess.Popen('yes', stdout=-1)", "yes.stdout.close(); yes.wait()"),
}


@pytest.mark.parametrize("case", RETIREMENTS)
def test_a_process_that_the_app_retires_is_no_fault_but_is_mentioned(agent, case):
    reply = after_go(agent, *RETIREMENTS[case])
    assert reply["verdict"] == "passed", reply["summary"]
    assert "may have meant that" in str(reply.get("warnings")) or "restarted" in reply["summary"]


@pytest.mark.parametrize(
    ("fate", "words"),
    [("1 / 0", "ZeroDivisionError"), ("os.kill(os.getpid(), 9)", "SIGKILL"), ("exit(1)", "Passed")],
)
def test_a_worker_that_starts_in_the_window_may_exit_but_not_die(agent, fate, words):
    work = f"w = forks.Process(target=lambda: (time.sleep(0.5), {fate})); w.start(); w.join()"
    reply = after_go(agent, "", work)
    assert words in reply["summary"]
    assert reply["verdict"] == ("passed" if words == "Passed" else "failed")


@pytest.mark.parametrize(("call", "verdict"), [("die", "failed"), ("warn", "passed")])
def test_perl_may_warn_but_not_die_under_a_pipe_in_the_launch(agent, call, verdict):
    script = f'select(undef, undef, undef, 0.3); {call} "boom"'
    launch = shell(f"{need_program('perl')} -e '{script}' 2>&1 | cat")
    reply = agent("verify", **launch, expect=QUIET, settle_s=20)
    assert reply["verdict"] == verdict, reply["summary"]


@pytest.mark.parametrize("life_s", [0, 0.5])
def test_a_forked_child_that_crashes_fails_or_is_warned_of(agent, project, life_s):
    code = f"""{WAITS}
if os.fork() == 0:
    print("saved", flush=True); time.sleep({life_s}); os.kill(os.getpid(), 11)
os.wait(); open("done", "w"); time.sleep(60)"""
    command = "touch go; until [ -e done ]; do sleep 0.05; done"
    reply = agent(
        "verify", **python(code), ready="ready", command=command, expect=[{"log": "saved"}]
    )
    if life_s or reply["verdict"] == "failed":
        assert "crashed (SIGSEGV)" in reply["summary"]
    else:
        assert "too quickly to be watched" in " ".join(reply["warnings"])
    assert is_alive(reply["pid"])


@pytest.mark.skipif(sys.platform != "linux", reason="pidfds are Linux's")
def test_without_pidfds_an_unseen_status_is_a_doubt(agent, project, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import os; vars(os).pop('pidfd_open', None)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    # With SIGCHLD ignored, the kernel keeps no zombie whose status could be read.
    code = f"""
import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
if os.fork(): time.sleep(60)
{WAITS}
print("saved", flush=True); os._exit(1)"""
    expect = [{"log": "saved"}, *QUIET]
    reply = agent("verify", **python(code), ready="ready", command="touch go", expect=expect)
    assert reply["verdict"] == "inconclusive" and "was not observed" in reply["summary"]
