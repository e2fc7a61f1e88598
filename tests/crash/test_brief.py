"""The brief that comes unasked."""

import json
import shutil
import subprocess
import sys
import threading
import time

import pytest

from support.agent import eventually, is_alive, python
from support.needs import need_program
from support.programs import Puppet, compile_c
from support.reports import build_for_iphone, ips, reports_folder, simulator_path
from support.simulator import BUNDLE_ID

DYING = "print('ready'); wait_for_file({trigger!r}); print({words!r}, file=sys.stderr); os.abort()"


def die_on_simulator(agent, simulator, words="bye"):
    trigger = agent.project / "trigger"
    pid = simulator.launch(agent, DYING.format(trigger=str(trigger), words=words))["pid"]
    return pid, {"command": f"touch trigger; while kill -0 {pid}; do sleep 0.05; done"}


def crash_of(agent, **launch):
    agent("launch", **launch)
    return agent.fails("not_found", "wait", match="never printed")["crash"]


def test_a_python_traceback_gives_the_projects_line(agent, project):
    (project / "app.py").write_text("import json\n\njson.loads('{')\n")
    crash = crash_of(agent, program=sys.executable, args=["app.py"])
    assert crash["message"].startswith("json.decoder.JSONDecodeError: Expecting")
    assert (crash["source"]["file"], crash["source"]["line"]) == ("app.py", 3)


def test_a_traceback_that_was_survived_is_not_the_cause(agent):
    code = "import os, traceback\ntry: 1/0\nexcept Exception: traceback.print_exc()\nos.abort()"
    crash = crash_of(agent, **python(code))
    assert "message" not in crash and "abort()" in crash["meaning"]


def test_faulthandler_gives_the_line_of_a_native_crash(agent, project):
    (project / "app.py").write_text("import ctypes\nctypes.string_at(0)\n")
    crash = crash_of(agent, program=sys.executable, args=["-X", "faulthandler", "app.py"])
    assert crash["signal"] == "SIGSEGV" and crash["source"]["line"] == 2


def test_a_failed_assert_gives_its_line(agent, project):
    program = compile_c(project, "#include <assert.h>\nint main(int n) {\n assert(n > 5);\n}\n")
    crash = crash_of(agent, program=program)
    assert "n > 5" in crash["message"] and crash["source"]["line"] == 3


def test_a_sanitizers_report_gives_the_bad_access_not_the_free(agent, project):
    code = "#include <stdlib.h>\nint main(void) {\n int *p = malloc(4);\n free(p);\n return *p;\n}"
    (project / "bug.c").write_text(code)
    argv = [need_program("cc"), "-g", "-fsanitize=address", "bug.c"]
    subprocess.run(argv, cwd=project, check=True)
    crash = crash_of(agent, program="./a.out")
    assert "heap-use-after-free" in crash["message"] and crash["source"]["line"] == 5
    assert len(json.dumps(crash)) < 1600


def test_a_secret_in_the_last_words_is_masked(agent):
    code = "import os; raise KeyError(os.environ['TOKEN'])"
    crash = crash_of(agent, **python(code), env={"TOKEN": "hunter22"})
    assert crash["message"] == "KeyError: '<env:TOKEN>'"


def test_a_late_report_is_awaited_symbolicated_and_kept(agent, project, simulator):
    build = build_for_iphone(project / "forecast.c", project / "out")
    file = reports_folder() / "Weather-1.ips"
    pid, provoke = die_on_simulator(agent, simulator)

    def report_crash():
        eventually(lambda: not is_alive(pid))
        text = build.report(pid=pid, path=simulator_path(simulator.udid))
        file.write_text(text[:400])  # as a reader may find it, half written
        time.sleep(1)
        file.write_text(text)

    threading.Thread(target=report_crash, daemon=True).start()
    reply = agent.fails("verification_failed", "run", **provoke)
    assert reply["verdict"] == "failed" and "crashed (EXC_BAD_ACCESS)" in reply["summary"]
    assert reply["crash"]["source"]["line"] == 4 and reply["crash"]["report"] == file.name
    file.unlink()
    status = agent.ok("status")
    assert status["crash"] == reply["crash"] and "crashed" in status["summary"]
    assert agent.ok("crashes", capture=reply["capture"])["source"]["line"] == 4


def test_no_other_death_is_taken_for_this_one(agent, simulators):
    ours, theirs = simulators.add(), simulators.add("iPad")
    folder, here = reports_folder(), simulator_path(ours.udid)
    pid, provoke = die_on_simulator(agent, ours)
    (folder / "older.ips").write_text(ips(pid=pid, path=here, time=time.time() - 3600))
    (folder / "other-pid.ips").write_text(ips(pid=pid + 1, path=here))
    (folder / "elsewhere.ips").write_text(ips(pid=pid, path=simulator_path(theirs.udid)))
    (folder / "survived.ips").write_text(ips(pid=pid, path=here, isSimulated=1))
    reply = agent("run", **provoke)
    assert reply["verdict"] == "inconclusive" and "crash" not in reply
    (folder / "after-the-wait.ips").write_text(ips(pid=pid, path=here))
    assert agent.ok("status")["crash"]["report"] == "after-the-wait.ips"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("Weather/Store.swift:2: Fatal error: Index out of range", "Fatal error: Index out of"),
        ("Fatal error: No city: file /ci/Weather/Store.swift, line 2", "Fatal error: No city"),
    ],
)
def test_with_no_report_a_simulator_apps_last_lines_decide(
    agent, project, simulator, words, message
):
    (project / "Store.swift").write_text("let cities = [1]\ncities[3]\n")
    reply = agent("run", **die_on_simulator(agent, simulator, words)[1])
    assert reply["verdict"] == "failed" and reply["crash"]["message"].startswith(message)
    assert reply["crash"]["source"]["line"] == 2 and "signal" not in reply["crash"]


def test_a_host_programs_report_joins_its_signal(agent, project):
    puppet = Puppet(project)
    pid = agent.ok("launch", **puppet.launch)["pid"]
    (reports_folder() / "puppet.ips").write_text(ips(pid=pid))
    crash = agent("run", command=puppet.order("os.kill(os.getpid(), 11)", wait=False))["crash"]
    assert crash["reason"] == "crashed (SIGSEGV)" and crash["frames"][0]["symbol"] == "refresh"


def test_a_crash_is_not_hidden_by_a_relaunch_nor_blamed_on_the_next_run(agent, project, simulator):
    trigger = project / "trigger"
    code = (
        f"print('ready')\nif os.path.exists({str(trigger)!r}): os_log('second run'); idle()\n"
        f"wait_for_file({str(trigger)!r}); print('A.swift:1: Fatal error: first'); os.abort()"
    )
    pid = simulator.launch(agent, code)["pid"]
    relaunch = f"{shutil.which('xcrun')} simctl launch {simulator.udid} {BUNDLE_ID}"
    command = f"touch trigger; while kill -0 {pid}; do sleep 0.05; done; sleep 1; {relaunch}"
    reply = agent.fails("verification_failed", "run", command=command)
    assert reply["crash"]["message"] == "Fatal error: first"
    agent.ok("terminate")
    assert "crash" not in agent.ok("status")
