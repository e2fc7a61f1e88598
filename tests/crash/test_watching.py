"""hangs and metrics."""

import psutil

from support import standins
from support.agent import python
from support.needs import need_program
from support.programs import compile_c

STUCK_C = r"""#include <stdio.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif
void load_cities(void) {
    puts("ready");
    sleep(300);
}
int main(void) {
#ifdef __linux__
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
#endif
    load_cities();
}
"""
SAMPLE = """\
Analysis of sampling Weather (pid 5) every 1 millisecond
Call graph:
    900 Thread_1: worker
    + 900 __psynch_cvwait  (in libsystem_kernel.dylib) + 8  [0x18]
    900 Thread_2   DispatchQueue_1: com.apple.main-thread  (serial)
    + 900 main  (in Weather) + 8  [0x10]
    +   100 draw  (in Weather) + 8  [0x11]
    +   ! 100 fill  (in CoreGraphics) + 8  [0x12]
    +   800 decode  (in Weather) + 4,8,...  [0x13,0x14,...]  Feed.swift:2
    +     20 malloc  (in libsystem_malloc.dylib) + 8  [0x15]

Binary Images:
"""
SPINDUMP = """\
Command:          Weather
PID:              5
Steps:            50 (100ms sampling interval)

Process:          launchd [1]
  Thread 0x1    DispatchQueue "com.apple.main-thread"(1)    50 samples (1-50)    priority 31
  50  other + 1 (launchd + 10) [0x10]

Process:          Weather [5]
  Thread 0x2    DispatchQueue "com.apple.main-thread"(1)    50 samples (1-50)    priority 46
  50  load(_:) + 12 (Feed.swift:2,5 in Weather + 400) [0x1190] 1-50
    45  __ulock_wait + 8 (libsystem_kernel.dylib + 80) [0x9050] 1-45
     *45  ??? (kernel + 1) [0xff00]

  Binary Images:
"""


def test_hang_messages_cluster_by_their_wording(agent):
    lines = [
        "Hang detected: 0.31s (debugger attached, not reporting)",
        "Changed the hangar's watchdog picture",
        "Hang detected: 2.50s (debugger attached, not reporting)",
        "Main thread was blocked for 900 ms",
        "scene-update watchdog transgression: exhausted allowance of 10.00 seconds",
        "Hang detected: 0.40s (debugger attached, not reporting)",
    ]
    agent.ok("launch", **python(f"print(*{lines}, sep='\\n')"), ready="0.40s")
    clusters = agent.ok("hangs", duration_s=0)["clusters"]
    assert [(c["kind"], c["count"], c["longest_s"], c["line"][0]) for c in clusters] == [
        ("watchdog", 1, 10, 5),
        ("hang", 3, 2.5, 3),
        ("hang", 1, 0.9, 4),
    ]
    assert agent.ok("hangs", duration_s=0, since=5)["clusters"][0]["count"] == 1


def test_a_stuck_program_is_sampled_and_left_running(agent, project):
    need_program("sample", "lldb-19", "lldb")
    pid = agent.ok("launch", program=compile_c(project, STUCK_C), ready="ready")["pid"]
    reply = agent.ok("hangs", duration_s=0.1)
    assert reply["sample"]["state"] == "waiting" and "program.c:8" in reply["summary"]
    assert [8, "    sleep(300);"] in reply["source"]["lines"]
    assert psutil.Process(pid).status() in (psutil.STATUS_SLEEPING, psutil.STATUS_RUNNING)


def test_a_simulator_app_is_sampled_with_sample(agent, simulator, stand_ins):
    stand_ins.install("sample")
    pid = simulator.launch(agent)["pid"]
    assert "cannot examine" in agent.ok("hangs")["warnings"][0]
    agent.fails("tool_failed", "hangs", pid=pid)
    with standins.state("sample") as saved:
        saved["text"] = SAMPLE
    reply = agent.ok("hangs", duration_s=0.5)
    assert "running in decode, at Feed.swift:2, in 800 of 900 samples" in reply["summary"]
    assert stand_ins.calls("sample")[-1][:2] == [str(pid), "1"]


def test_a_loop_that_is_in_another_callee_each_time_is_told_by_its_own_line(agent, project):
    (project / "sample.txt").write_text("""\
Analysis of sampling Weather (pid 5) every 1 millisecond
Call graph:
    2 Thread_2   DispatchQueue_1: com.apple.main-thread  (serial)
    + 2 decode  (in Weather) + 8  [0x13]  Feed.swift:2
    +   1 malloc  (in libsystem_malloc.dylib) + 8  [0x15]
    +   1 free  (in libsystem_malloc.dylib) + 8  [0x16]

Binary Images:
""")
    assert agent.ok("crashes", path="sample.txt")["summary"].endswith(
        "inside decode in 2 of 2 samples, and in 1 of those was running in malloc, at Feed.swift:2."
    )


def test_a_spindump_of_every_process_is_read_for_its_target(agent, project):
    (project / "spindump.txt").write_text(SPINDUMP)
    summary = agent.ok("crashes", path="spindump.txt")["summary"]
    assert "waiting in __ulock_wait, at Feed.swift:2, in 45 of 50 samples" in summary


def test_metrics_tell_a_busy_large_program_from_an_idle_one(agent):
    idle = agent.ok("launch", **python("print('up'); input()"), ready="up")
    busy = python("held = b'x' * 80 * 2**20\nprint('up')\nwhile True: pass")
    busy = agent.ok("launch", **busy, ready="up")
    quiet = agent.ok("metrics", pid=idle["pid"], duration_s=0.5)
    loud = agent.ok("metrics", capture=busy["capture"], duration_s=0.5)
    assert loud["cpu_percent"]["mean"] > quiet["cpu_percent"]["mean"]
    assert 75 < loud["memory_mb"]["peak"] - quiet["memory_mb"]["peak"] < 85
    agent.fails("invalid_input", "metrics", pid=idle["pid"], duration_s=9, timeout_s=3)


def test_a_death_during_the_window_is_reported(agent):
    code = "import os, time\nprint('up')\ntime.sleep(1.5)\nos.abort()"
    pid = agent.ok("launch", **python(code), ready="up")["pid"]
    assert agent.fails("not_ready", "metrics", duration_s=100)["crash"]["signal"] == "SIGABRT"
    assert agent.fails("not_ready", "metrics")["crash"]["signal"] == "SIGABRT"
    agent.fails("not_found", "metrics", pid=pid)
