"""Kinds of death, bad files, and a target's shelf of reports."""

import json
import os
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.agent import texts
from support.reports import ips, reports_folder, simulator_path

KILLED = {"type": "EXC_CRASH", "signal": "SIGKILL"}
TEXT = """\
Incident Identifier: 0
Process:             Weather [77]
Path:                /var/Weather.app/Weather
Exception Type:  EXC_CRASH (SIGABRT)
{termination}
Triggered by Thread:  0

Last Exception Backtrace:
{thrown}

Thread 0 Crashed:
0   libsystem_kernel.dylib \t0x0000000180001008 __pthread_kill + 8
1   Weather                \t0x0000000100000040 Weather + 64

Binary Images:
0x100000000 - 0x100003fff Weather arm64  <0123456789abcdef0123456789abcdef> /var/Weather.app/Weather
0x180000000 - 0x180003fff libsystem_kernel.dylib arm64e  <11> /usr/lib/libsystem_kernel.dylib
"""


@pytest.fixture
def read(agent, project):
    def read(text, encoding="utf-8", **more):
        (project / "report").write_bytes(text.encode(encoding))
        return agent("crashes", path="report", **more)

    return read


def test_a_watchdog_kill_says_what_timed_out(read):
    told = "<RBSTerminateContext| domain:10 code:0x8BADF00D explanation:scene-create took 19 s"
    termination = {"namespace": "FRONTBOARD", "code": 2343432205, "reasons": [told]}
    as_text = TEXT.format(
        termination=f"Termination Reason: FRONTBOARD 2343432205\n{told}", thrown=""
    )
    for reply in (read(ips(exception=KILLED, termination=termination)), read(as_text)):
        assert "was killed (watchdog)" in reply["summary"] and "main thread" in reply["meaning"]
        assert reply["reason"] == "FRONTBOARD 0x8badf00d: scene-create took 19 s"


def test_a_dyld_failure_names_the_library(read):
    reasons = ["Library not loaded: @rpath/Maps.framework/Maps", "Reason: tried: '/x'"]
    termination = {"namespace": "DYLD", "code": 1, "indicator": "Library missing"}
    rows = "\n".join(["Termination Reason:    Namespace DYLD, Code 1 Library missing", *reasons])
    as_json = ips([], termination=termination | {"reasons": reasons})
    for reply in (read(as_json), read(TEXT.format(termination=rows, thrown=""))):
        assert reply["reason"] == f"DYLD: Library missing; {'; '.join(reasons)}"
        assert "could not start" in reply["meaning"]


def test_a_jetsam_event_names_who_was_ended_not_who_was_largest(read):
    processes = [
        {"name": "Safari", "pid": 1, "rpages": 900_000},
        {"name": "helperd", "pid": 2, "rpages": 100, "reason": "idle-exit"},
        {"name": "Weather", "pid": 3, "rpages": 64_000, "reason": "per-process-limit"},
    ]
    body = {"largestProcess": "Safari", "memoryStatus": {"pageSize": 16384}, "processes": processes}
    text = f'{{"bug_type":"298"}}\n{json.dumps(body, indent=1)}'
    reply = read(text)
    assert reply["summary"] == "Weather was killed (jetsam)."
    assert reply["reason"] == "JETSAM: per-process-limit, holding 1000 MB"
    assert "routine" in read(text, process="helperd")["meaning"]
    assert read(text, process="Safari")["error"]["code"] == "mismatch"


def test_an_exception_is_blamed_on_where_it_was_thrown(read):
    thrown = [
        {"imageIndex": 1, "symbol": "objc_exception_throw"},
        {"imageIndex": 0, "symbol": "go"},
    ]
    reason = {"name": "NSRangeException", "composed_message": "index 3 beyond bounds"}
    reply = read(ips(lastExceptionBacktrace=thrown, exceptionReason=reason))
    assert reply["summary"] == "Weather crashed (NSRangeException) at go."
    assert reply["reason"] == "NSRangeException: index 3 beyond bounds"
    bare = read(TEXT.format(termination="", thrown="(0x180000010 0x100000080)"))
    assert bare["exception_frames"][-1] == {"index": 1, "image": "Weather", "image_offset": 128}


def test_a_deep_recursion_is_short_and_still_reaches_the_apps_frame(agent, read):
    frames = [{"imageIndex": 1, "symbol": "copy", "imageOffset": 8}] * 100_000
    reply = read(ips([*frames, {"symbol": "refresh"}]))
    assert "recursion" in reply["meaning"] and len(json.dumps(reply)) <= 1400
    assert reply["frames"][-1] == {"index": 100_000, "image": "Weather", "symbol": "refresh"}
    assert texts(agent.ok("details", id=reply["details"], tail=1)) == ["100000 Weather refresh"]


def test_a_cut_report_says_so_and_keeps_what_it_has(read):
    whole = ips()
    reply = read(whole[: whole.index('"usedImages"') + 5])
    assert reply["signal"] == "SIGSEGV" and reply["frames"][0]["symbol"] == "refresh"
    assert "cut off" in reply["warnings"][0]
    assert "cut off" in read(whole[:150])["error"]["message"]


@pytest.mark.parametrize("text", ["", "hello", '{"a": 1}', "{" * 9999, '{"a":' * 99999, "\0\1\2"])
def test_a_foreign_file_is_refused(read, text):
    assert "not a crash report" in read(text)["error"]["message"]


def test_a_report_reads_the_same_however_it_was_saved(read):
    for text in (ips(), TEXT.format(termination="", thrown="")):
        plain = read(text)["frames"]
        assert read(text.replace("\n", "\r\n"), "utf-16")["frames"] == plain
        assert read(f"Seen on Monday:\n```\n{text}```\n", "utf-8-sig")["frames"] == plain
        assert read(text.replace(" ", "\u00a0"))["frames"] == plain
        stamped = "".join(
            f"2026-01-02T03:04:05.678Z \x1b[31m{r}\x1b[0m\n" for r in text.split("\n")
        )
        assert read(stamped)["frames"] == plain


JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["type", "frames", "code", "name", "path"]), inner)
    ),
    max_leaves=5,
)
KEYS = ["exception", "termination", "threads", "usedImages", "faultingThread", "asi", "pid"]


@given(st.dictionaries(st.sampled_from([*KEYS, "captureTime", "procPath"]), JSON, max_size=3))
def test_mistyped_keys_are_never_our_bug(read, changes):
    header, body = ips().split("\n", 1)
    reply = read(f"{header}\n{json.dumps(json.loads(body) | changes)}")
    assert reply["ok"] or reply["error"]["code"] == "invalid_input"


def test_source_is_shown_only_for_the_projects_one_file_of_that_name(read, project):
    def source_of(file):
        return read(ips([{"symbol": "f", "sourceFile": file, "sourceLine": 2}])).get("source")

    (project.parent / "secret.swift").write_text("one\ntwo\n")
    (project / "link.swift").symlink_to(project.parent / "secret.swift")
    for name in ("App/View.swift", "App/Twin.swift", "Tests/Twin.swift"):
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text("one\ntwo\n")
    shown = {"file": "App/View.swift", "line": 2, "lines": [[1, "one"], [2, "two"]]}
    assert source_of("View.swift") == source_of("/ci/checkout/App/View.swift") == shown
    outside = str(project.parent / "secret.swift")
    for file in (
        "Twin.swift",
        outside,
        "../secret.swift",
        "link.swift",
        "/sdk/View.swift",
        "\ud800\0",
    ):
        assert source_of(file) is None


def shelve(name, age_s=0, **report):
    file = reports_folder() / name
    file.write_text(ips(**report))
    os.utime(file, (time.time() - age_s,) * 2)


def test_no_report_is_an_answer(agent):
    assert agent.ok("crashes")["count"] == 0
    agent.fails("not_found", "crashes", name="../../etc/passwd")
    agent.fails("invalid_input", "crashes", name="a.ips", path="b.ips")


def test_repeats_group_by_signature(agent):
    shelve("old.ips", 20, frames=[{"symbol": "refresh", "imageOffset": 900}])
    shelve("new.ips")
    shelve("other.ips", 10, frames=[{"symbol": "save"}])
    shelve("mail.ips", 30, process="Mail")
    (reports_folder() / "analytics.ips").write_text('{"bug_type":"211"}\n{}')
    listed = agent.ok("crashes", process="weather")["crashes"]
    assert [(g["name"], g["count"], g["place"]) for g in listed] == [
        ("new.ips", 2, "refresh"),
        ("other.ips", 1, "save"),
    ]
    assert agent.ok("crashes", limit=1)["count"] == 4
    assert agent.ok("crashes", name="other.ips")["frames"][0]["symbol"] == "save"


def test_delete_takes_only_what_was_asked_from_that_target(agent, simulators):
    ours, theirs = simulators.add(), simulators.add("iPad")
    shelve("ours.ips", path=simulator_path(ours.udid))
    shelve("theirs.ips", path=simulator_path(theirs.udid))
    shelve("mac.ips", 3 * 86400)
    shelve("mail.ips", process="Mail", path=simulator_path(ours.udid))
    agent.fails("denied", "crash_delete", process="Weather")
    agent.fails("invalid_input", "crash_delete", confirm=True)
    reply = agent.ok("crash_delete", target=ours.udid, process="Weather", confirm=True)
    assert reply["removed"] == 1
    assert agent.ok("crash_delete", older_than_days=2, confirm=True)["removed"] == 1
    assert {file.name for file in reports_folder().iterdir()} == {"theirs.ips", "mail.ips"}
