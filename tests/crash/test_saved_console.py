"""`explain` on what a program printed."""

import pytest

from support.consoles import SAMPLES


@pytest.fixture
def explain(agent, project):
    def call(text, encoding="utf-8"):
        (project / "saved.txt").write_bytes(text.encode(encoding))
        return agent.ok("explain", path="saved.txt")

    return call


@pytest.mark.parametrize("name", SAMPLES)
def test_every_kind_of_report_is_read_as_a_console(explain, name):
    text, kind, _, message, _ = SAMPLES[name]
    reply = explain(f"CoreData: error: no store\n{text}\n")
    assert reply["kind"] == "console"
    (issue,) = reply["issues"]
    assert (issue["kind"], issue["message"]) == (kind, " ".join(message.split()))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_swift_backtrace_gives_the_apps_source(explain, project, encoding):
    (project / "Shelf.swift").write_text("\n" * 17 + "jars[9]\n")
    text = f"Building for debugging...\nBuild complete! (0.2s)\n{SAMPLES['swift'][0]}\n"
    reply = explain(text.replace("\n", "\r\n"), encoding)
    assert "Index out of range at Shelf.swift:18" in reply["summary"]
    assert [18, "jars[9]"] in reply["source"]["lines"] and reply["first_app_frame"] == 1


def test_a_sanitizers_whole_report_is_in_details(explain, agent):
    reply = explain(SAMPLES["address"][0])
    assert "jar.c:8" in reply["summary"] and "legend" not in str(reply)
    assert agent.ok("details", id=reply["details"], grep="allocated by")["lines"]


def test_a_report_copied_from_a_web_page_reads_the_same(explain):
    text = SAMPLES["swift"][0]
    assert explain(text.replace(" ", "\xa0"))["issues"] == explain(text)["issues"]


def test_a_build_whose_script_raised_is_still_a_build(explain):
    assert explain(f"{SAMPLES['python'][0]}\n** BUILD FAILED **\n")["kind"] == "build_log"


def test_a_console_with_no_report_is_no_failed_build(agent, project):
    store = (
        "CoreData: error: addPersistentStoreWithType: returned error NSCocoaErrorDomain (134110)"
    )
    rows = ["Opening", store, *(f"Loaded jar {n}" for n in range(40))]
    (project / "console.txt").write_text("\n".join(rows))
    reply = agent.ok("explain", path="console.txt")
    assert reply["kind"] == "console" and "No cause can be told" in reply["summary"]
    assert [number for number, _ in reply["last_lines"]] == [2, 41, 42]

    killed = "Message from debugger: Terminated due to memory issue"
    (project / "console.txt").write_text(f"Opening\n{killed}\n")
    assert agent.ok("explain", path="console.txt")["reason"] == killed
