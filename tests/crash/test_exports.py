"""Crashes as other services hand them over: Crashlytics, MetricKit and Xcode's Organizer."""

import json
import uuid

import pytest

from support.reports import build_for_iphone, ips

HEADER = """\
# Crashlytics - Stack trace
# Application: org.example.weather
# Platform: apple
# Date: Mon Mar 02 2026 10:15:00 GMT+0100 (Central European Standard Time)

"""
MAIN_THREAD = """
com.apple.main-thread
0  libsystem_kernel.dylib         0x16c8 mach_msg2_trap + 8
1  Weather                        0x8a10 main + 4339 (<compiler-generated>:4339)
2  ???                            0x1afe41de8 (Missing)
"""
THROWN = """\
Fatal Exception: NSInvalidArgumentException
-[NSNull length]: unrecognized selector

Fatal Exception: NSInvalidArgumentException
0  CoreFoundation                 0x83f20 __exceptionPreprocess
1  CityKit                        0xbd68 City.name(in:) + 12 (City.swift:12)

Crashed: com.google.firebase.crashlytics.ios.exception
0  Weather                        0x1f3c4 FIRCLSProcessRecordAllThreads + 392 (FIRCLSProcess.c:392)
"""
OFF_ACTOR = """\
Crashed: com.apple.root.default-qos
0  libdispatch.dylib              0x64c0 _dispatch_assert_queue_fail + 120
1  libswift_Concurrency.dylib     0x62b5 swift_task_isCurrentExecutorImpl(swift::Executor) + 284
2  Weather                        0xbd68 closure #1 in Alerts.ask() + 33 (Alerts.swift:33)
"""


@pytest.fixture
def explain(agent, project):
    def explained(text, **more):
        (project / "saved.txt").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        return agent.ok("explain", path="saved.txt", **more)

    return explained


def chain(*frames):
    nested = []
    for name, offset, more in reversed(frames):
        node = {"binaryName": name, "offsetIntoBinaryTextSegment": offset, "sampleCount": 1}
        nested = [node | {"address": 2**32 + offset, "subFrames": nested} | more]
    return nested


def diagnostic(*frames, **facts):
    stacks = [{"callStackRootFrames": chain(("libsystem_kernel.dylib", 8, {}))}]
    stacks.append({"threadAttributed": True, "callStackRootFrames": chain(*frames)})
    tree = {"callStackPerThread": True, "callStacks": stacks}
    return {"callStackTree": tree, "diagnosticMetaData": facts}


def payload(*crashes):
    return json.dumps({"crashDiagnostics": crashes}, indent=1)


def test_an_exception_is_blamed_on_its_thrower_and_never_on_crashlytics(explain):
    reply = explain(HEADER + THROWN + MAIN_THREAD)
    assert reply["summary"] == "Weather crashed (NSInvalidArgumentException) at City.swift:12."
    assert reply["reason"].endswith("-[NSNull length]: unrecognized selector")
    assert reply["time"] == "2026-03-02T10:15:00+01:00" and "FIRCLS" not in json.dumps(reply)


def test_a_recorded_error_is_no_crash(explain):
    text = "Non-fatal: CityError\n0  Weather  0xbd68 City.load() + 7 (City.swift:7)\n"
    reply = explain(HEADER + text + MAIN_THREAD)
    assert reply["summary"] == "Weather was reported but not ended (CityError) at City.swift:7."
    assert "meaning" not in reply


def test_an_isolation_trap_is_told_from_a_plain_check_of_the_queue(explain):
    reply = explain(OFF_ACTOR + MAIN_THREAD)
    assert "actor-isolated" in reply["meaning"] and "Alerts.swift:33" in reply["summary"]
    plain = OFF_ACTOR.replace("swift_task_isCurrentExecutorImpl", "dispatchPrecondition")
    assert explain(plain + MAIN_THREAD)["meaning"].startswith("Code that asserts which queue")


def test_both_are_symbolicated_by_uuid(explain, project, tmp_path):
    build = build_for_iphone(project / "forecast.c", tmp_path / "products")
    crashlytics = (
        "Crashed: com.apple.main-thread\nEXC_BAD_ACCESS KERN_INVALID_ADDRESS 0x0000000000000008\n"
        f"0  Weather  {build.fault:#x} (Missing UUID {uuid.UUID(build.uuid).hex})\n"
    )
    known = {"binaryUUID": build.uuid}
    as_ios_14 = known | {"address": 0x104000000 + build.fault}
    texts = [
        HEADER + crashlytics,
        payload(diagnostic(("Weather", build.fault, known), exceptionType=1, signal=11)),
        payload(diagnostic(("Weather", 0x104000000, as_ios_14), exceptionType=1, signal=11)),
    ]
    for text in texts:
        bare = explain(text)
        assert f"Weather + {build.fault}" in bare["summary"] and build.uuid in bare["warnings"][0]
    for text in texts:
        named = explain(text, symbols=str(build.dsym))
        assert named["summary"] == "Weather crashed (EXC_BAD_ACCESS) at forecast.c:4."


def test_a_payload_gives_its_first_crash_and_keeps_the_others(agent, explain):
    thrown = {"exceptionName": "NSRangeException", "composedMessage": "index 3 beyond bounds"}
    frames = ("CityKit", 16, {}), ("Weather", 32, {}), ("dyld", 8, {})
    first = diagnostic(*frames, exceptionType=10, signal=6, objectiveCexceptionReason=thrown)
    stuck = "<RBSTerminateContext| domain:10 code:0x8BADF00D explanation:scene-update watchdog>"
    second = diagnostic(*frames, exceptionType=10, signal=9, terminationReason=stuck)
    reply = explain(payload(first, second))
    assert reply["summary"] == "Weather crashed (NSRangeException) at CityKit + 16."
    assert "1 more report" in reply["warnings"][-1]
    assert "scene-update" in json.dumps(agent.ok("details", id=reply["details"]))
    assert explain(json.dumps(second))["summary"].startswith("Weather was killed (watchdog)")


def test_a_hang_is_a_sample_whose_tree_starts_at_the_outermost_frame(explain):
    frames = ("dyld", 8, {}), ("Weather", 32, {}), ("Weather", 64, {}), ("Foundation", 9, {})
    reply = explain(json.dumps({"hangDiagnostics": [diagnostic(*frames, hangDuration="4 sec")]}))
    assert (reply["kind"], reply["reason"]) == ("sample", "It hung for 4 sec.")
    assert "Weather + 64" in reply["summary"]


def test_a_stack_too_deep_for_a_json_parser_is_read(explain):
    frame = '[{"binaryName": "Weather", "offsetIntoBinaryTextSegment": 64, "subFrames": '
    text = payload(diagnostic(exceptionType=1, signal=11))
    deep = text.replace('Frames": []', f'Frames": {frame * 3000}[]{"}]" * 3000}')
    assert explain(deep)["summary"] == "Weather crashed (EXC_BAD_ACCESS) at Weather + 64."


def test_a_payload_that_is_cut_short_says_so(agent, project):
    (project / "cut.json").write_text(payload(diagnostic(("Weather", 8, {}), signal=11))[:-40])
    assert "cut off" in agent.fails("invalid_input", "explain", path="cut.json")["summary"]


@pytest.mark.parametrize("operation", ["explain", "crashes"])
def test_the_organizers_bundle_gives_its_newest_report_with_lines(agent, project, operation):
    logs = project / "Weather.xccrashpoint/Filters/Filter_all/Logs"
    (logs / "LocallySymbolicated").mkdir(parents=True)
    empty = agent.fails("invalid_input", operation, path="Weather.xccrashpoint")
    assert "Organizer" in empty["error"]["hint"]
    placed = {"imageOffset": 8, "symbol": "load", "sourceFile": "City.swift", "sourceLine": 7}
    for name in ("2026-03-01.crash", "2026-03-02.crash"):
        (logs / name).write_text(ips([{"imageOffset": 8}]))
    (logs / "LocallySymbolicated/2026-03-01.crash").write_text(ips([placed]))
    (logs / "2026-03-03.crash").write_text("damaged")
    reply = agent.ok(operation, path="Weather.xccrashpoint")
    assert "City.swift:7" in reply["summary"] and "1 more report " in reply["warnings"][-1]


def test_a_backtrace_from_xcodes_console_is_a_crash_and_a_breakpoint_is_not(
    agent, explain, project
):
    text = """\
(lldb) bt
* thread #4, queue = 'sync', stop reason = EXC_BREAKPOINT (code=1, subcode=0x10371d774)
  * frame #0: 0x000000010371d774 libdispatch.dylib`_dispatch_assert_queue_fail + 120
    frame #1: 0x000000028a11d57c libswift_Concurrency.dylib`_swift_task_checkIsolatedSwift + 48
    frame #2: 0x00000001043e7134 Weather.debug.dylib`Alerts.ask(token="k3y") at Alerts.swift:33:5
    frame #3: 0x00000001bce1bf18 Accounts`-[ACAccountStore _end:] + 300
"""
    reply = explain(text)
    assert reply["summary"] == "Weather crashed (EXC_BREAKPOINT) at Alerts.swift:33."
    assert "actor-isolated" in reply["meaning"] and "k3y" not in json.dumps(reply)
    (project / "paused.txt").write_text(text.replace("EXC_BREAKPOINT", "breakpoint 1.1"))
    agent.fails("invalid_input", "explain", path="paused.txt")
