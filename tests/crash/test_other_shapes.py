"""Reports as people paste them, and as older systems and other tools write them."""

import pytest

HEADER = "Process: Weather [77]\nPath: /var/Weather.app/Weather\n"
EXCERPT = """\
Exception Type:  EXC_BREAKPOINT (SIGTRAP)

Thread 0 Crashed:
0   libswiftCore.dylib \t0x0000000180001008 _assertionFailure+ 2254 (_:_:file:line:flags:) + 8
1   Weather            \t0x0000000100000040 Store.load() + 64 (Store.swift:12)
2   Weather            \t0x0000000100000080 main + 4 (main.swift:3)

Thread 1:
0   libsystem_kernel.dylib \t0x0000000180002008 mach_msg_trap + 8
"""
RESOURCE = """\
Command:         Weather
PID:             77
Event:           cpu usage
Action taken:    Process killed
CPU:             48 seconds cpu time over 54 seconds
Steps:           15

Powerstats for:  Weather [77]
Microstackshots: 15 samples (100%)
  11 ??? (libdyld.dylib + 4032) [0x1839a9fc0]
    9  ??? (Weather + 1630) [0x1044ae2b0]
    2  ??? (UIKit + 3266) [0x18df38758]
  4  ??? (libsystem_pthread.dylib + 2824) [0x183cc4b08]
"""


@pytest.fixture
def explain(agent, project):
    def explain(text):
        (project / "pasted.txt").write_text(text)
        return agent("explain", path="pasted.txt")

    return explain


@pytest.mark.parametrize(
    "text",
    [
        EXCERPT,
        f"It dies on launch:\n```\n{EXCERPT}```\nAny idea?",
        "".join(f"> {row}\n" for row in (HEADER + EXCERPT).splitlines()),
        (HEADER + EXCERPT).replace("\n", "\n\n"),
        EXCERPT.replace("Exception Type:", "**Exception Type:**"),
    ],
    ids=["no header", "fenced", "quoted", "double-spaced", "bold"],
)
def test_a_pasted_report_reads_like_the_file(explain, text):
    reply = explain(text)
    assert reply["summary"] == "Weather crashed (EXC_BREAKPOINT) at Store.swift:12."
    assert [frame["symbol"] for frame in reply["frames"]] == [
        *("_assertionFailure(_:_:file:line:flags:)", "Store.load()", "main")
    ]


def test_a_bare_stack_claims_no_cause_and_no_name(explain):
    stack = EXCERPT.partition("\n\n")[2].replace("main + 4", "start + 4")
    reply = explain(stack)
    assert reply["summary"] == "The process crashed." and len(reply["frames"]) == 3


def test_a_termination_reason_alone_is_explained(explain):
    reply = explain("Termination Reason: DYLD, [0x1] Library missing\nLibrary not loaded: Maps\n")
    assert reply["reason"] == "DYLD: Library missing; Library not loaded: Maps"


def test_a_call_graph_alone_is_a_sample(explain):
    reply = explain(
        "Call graph:\n"
        "    20 Thread_1   DispatchQueue_1: com.apple.main-thread  (serial)\n"
        "    + 20 main  (in Weather) + 12  [0x102a8c00c]\n"
        "    +   19 __ulock_wait  (in libsystem_kernel.dylib) + 8  [0x19d290d40]\n"
    )
    assert reply["summary"] == (
        "Weather's main thread was waiting in __ulock_wait, at main, in 19 of 20 samples."
    )


def test_a_build_log_that_quotes_a_stack_is_still_a_build_log(explain):
    reply = explain(f"/src/Store.swift:3:1: error: no such module\n{EXCERPT}\n** BUILD FAILED **\n")
    assert reply["errors"][0]["line"] == 3


def test_an_old_watchdog_report_has_its_code_among_the_exceptions(explain):
    old = "00000020\nException Codes: 0x000000008badf00d\nHighlighted Thread:  0"
    text = HEADER + EXCERPT.replace("EXC_BREAKPOINT (SIGTRAP)", old).replace(" Crashed", "")
    assert explain(text)["summary"] == "Weather was killed (watchdog) at Store.swift:12."


def test_a_resource_report_that_names_no_signal_is_not_called_a_crash(explain):
    text = HEADER + EXCERPT.replace("EXC_BREAKPOINT (SIGTRAP)", "EXC_RESOURCE")
    assert "went over a limit (EXC_RESOURCE)" in explain(text)["summary"]


def test_a_system_programs_own_code_is_its_executable(explain):
    path = "/System/Library/CoreServices/Weather.app/Weather"
    images = f"\nBinary Images:\n0x100000000 - 0x100003fff Weather arm64  <11> {path}\n"
    text = f"Process: Weather [77]\nPath: {path}\n{EXCERPT}{images}"
    assert explain(text)["first_app_frame"] == 1


def test_a_name_in_a_comment_is_the_frames_name(explain):
    text = EXCERPT.replace(
        "Store.load() + 64 (Store.swift:12)", "0x100000000 + 0x40\t// load + 0x8"
    )
    assert explain(text)["frames"][1]["symbol"] == "load"


def test_a_cpu_report_gives_its_event_and_is_not_about_the_main_thread(explain):
    reply = explain(RESOURCE)
    assert reply["summary"] == "Weather was in unnamed code, at Weather + 1630, in 9 of 15 samples."
    assert reply["reason"].endswith("over 54 seconds; action taken: Process killed")
    assert reply["sample"]["all_thread_samples"] == 15
    assert "main_thread_samples" not in reply["sample"]
