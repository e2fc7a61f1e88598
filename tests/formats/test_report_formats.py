"""Crash reports and samples in each layout that Apple's systems write."""

import json

import pytest

from support.reports import ips

APP = "/private/var/containers/Bundle/Application/0A/Ferry.app/Ferry"
SIMULATOR = "0A1B2C3D-0000-4000-8000-00000000ABCD"
IMAGES = f"""\
Binary Images:
0x102c00000 - 0x102c0ffff Ferry arm64  <0a1b2c3d00004000800000000000abcd> {APP}
0x1d0000000 - 0x1d003ffff libsystem_kernel.dylib arm64e  <1a1b2c3d00004000800000000000abcd> \
/usr/lib/system/libsystem_kernel.dylib
"""
CRASH = f"""\
Incident Identifier: 5E000000-0000-4000-8000-000000000001
Hardware Model:      iPhone16,1
Process:             Ferry [412]
Path:                {APP}
Identifier:          com.example.ferry
Parent Process:      launchd [1]

Date/Time:           2026-03-04 09:10:11.1200 +0100
OS Version:          iPhone OS 18.3 (22D60)
Report Version:      104

Exception Type:  EXC_CRASH (SIGABRT)
Exception Codes: 0x0000000000000000, 0x0000000000000000
Exception Reason: no berth at index 3
Termination Reason: SIGNAL 6 Abort trap: 6

Triggered by Thread:  2

Last Exception Backtrace:
0   CoreFoundation                \t0x190001000 __exceptionPreprocess + 164 (NSException.m:249)
1   Ferry                         \t0x102c00200 Harbour.berth(at:) + 32 (Harbour.swift:41)

Thread 0:
0   libsystem_kernel.dylib        \t0x00000001d0000100 mach_msg2_trap + 8

Thread 2 name:   Dispatch queue: timetable
Thread 2 Crashed:
0   libsystem_kernel.dylib        \t0x00000001d0000200 __pthread_kill + 8
1   Ferry                         \t0x0000000102c00400 Timetable.load() + 64 (Timetable.swift:17)
2   Ferry                         \t0x0000000102c00800 0x102c00000 + 2048

{IMAGES}"""
SAMPLE = f"""\
Analysis of sampling Ferry (pid 412) every 2 milliseconds
Process:         Ferry [412]
Path:            {APP}

Call graph:
    50 Thread_901   DispatchQueue_1: com.apple.main-thread  (serial)
    + 50 main  (in Ferry) + 12  [0x102c00040]  main.swift:3
    +   42 wait_for_tide  (in Ferry) + 64  [0x102c00080]  Tide.swift:9
    +   ! 42 mach_msg_trap  (in libsystem_kernel.dylib) + 10  [0x1d0000100]
    +   8 draw  (in Ferry) + 4  [0x102c00090]
    50 Thread_902
      50 __workq_kernreturn  (in libsystem_kernel.dylib) + 8  [0x1d0000300]

Sort by top of stack, same collapsed (when >= 5):
        __workq_kernreturn  (in libsystem_kernel.dylib)        50
        mach_msg_trap  (in libsystem_kernel.dylib)        42

{IMAGES}"""
SPINDUMP = f"""\
Data Source:      Stackshots

Command:          Ferry
Path:             {APP}
PID:              412

Steps:            50 (10ms sampling interval)

Process:          launchd [1]

  Thread 0x11    DispatchQueue "com.apple.main-thread"(1)    7 samples (1-7)    priority 31
  7  start + 1 (dyld + 100) [0x1c0000064]

Process:          Ferry [412]
Path:             {APP}
Num samples:      50 (1-50)

  Thread 0x386    50 samples (1-50)    priority 31 (base 31)
  50  __workq_kernreturn + 8 (libsystem_kernel.dylib + 768) [0x1d0000300]

  Thread 0x385    DispatchQueue "com.apple.main-thread"(1)    50 samples (1-50)    priority 46
  50  main + 12 (Ferry + 64) [0x102c00040]
    42  wait_for_tide + 64 (Tide.swift:9 in Ferry + 128) [0x102c00080]
      42  mach_msg_trap + 10 (libsystem_kernel.dylib + 256) [0x1d0000100]
       *42  ipc_mqueue_receive_continue + 0 (kernel + 4096) [0xffffff8000201000]
    8   draw + 4 (Ferry + 144) [0x102c00090]

  {IMAGES}"""


@pytest.fixture
def explain(agent, project):
    def explain(text):
        (project / "saved").write_text(text)
        return agent.ok("explain", path="saved")

    return explain


def place(frame):
    return frame["symbol"], frame["file"], frame["line"]


@pytest.mark.parametrize(
    "header",
    ["", json.dumps({"app_name": "Ferry", "bug_type": "109"}) + "\n"],
    ids=["crash", "ips"],
)
def test_a_text_report(explain, header):
    reply = explain(header + CRASH)
    assert (reply["process"], reply["pid"], reply["crashed_thread"]) == ("Ferry", 412, 2)
    assert reply["bundle_id"] == "com.example.ferry" and "18.3" in reply["os_version"]
    assert (reply["exception_type"], reply["signal"]) == ("EXC_CRASH", "SIGABRT")
    assert "no berth at index 3" in reply["reason"] and not reply.get("simulator")
    assert reply["first_app_frame"] == 1
    assert place(reply["frames"][1]) == ("Timetable.load()", "Timetable.swift", 17)
    assert "symbol" not in reply["frames"][2] and reply["frames"][2]["image_offset"] == 2048
    assert place(reply["exception_frames"][-1]) == ("Harbour.berth(at:)", "Harbour.swift", 41)


def test_a_simulators_report_is_known_by_its_path(explain):
    device = f"/Users/USER/Library/Developer/CoreSimulator/Devices/{SIMULATOR}/data"
    assert explain(CRASH.replace("/private/var", device))["simulator"] is True


def test_a_translated_report_is_read_from_the_json_below_it(explain):
    rule = "-" * 37
    full = ips([{"symbol": "moor", "imageOffset": 64, "sourceFile": "Quay.swift", "sourceLine": 5}])
    text = f"{rule}\nTranslated Report (Full Report Below)\n{rule}\n\n{CRASH}\n"
    reply = explain(f"{text}-----------\nFull Report\n-----------\n\n{full}")
    assert place(reply["frames"][0]) == ("moor", "Quay.swift", 5)


@pytest.mark.parametrize(("text", "interval_ms"), [(SAMPLE, 2), (SPINDUMP, 10)], ids=["sa", "spin"])
def test_a_sample_gives_the_main_threads_heaviest_stack(explain, text, interval_ms):
    reply = explain(text)
    sample = reply["sample"]
    assert (reply["process"], reply["pid"], sample["interval_ms"]) == ("Ferry", 412, interval_ms)
    assert (sample["main_thread_samples"], sample["thread_count"]) == (50, 2)
    assert [f["symbol"] for f in sample["frames"]] == ["mach_msg_trap", "wait_for_tide", "main"]
    assert place(sample["frames"][1]) == ("wait_for_tide", "Tide.swift", 9)


def test_a_sample_lists_the_busiest_tops_of_stacks(explain):
    assert explain(SAMPLE)["sample"]["top_of_stack"][0] == ["__workq_kernreturn", 50]
