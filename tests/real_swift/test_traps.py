"""Each way in which Swift stops a program gives `failed`, the reason and the app's own line."""

import json
import subprocess
import time

import pytest

from support.swift import compile_swift

SOURCE = """\
import Dispatch

enum ShelfError: Error { case empty }
final class Jar { var label = "plum" }
struct Tag { unowned let jar: Jar }
final class Counter { var total = 0 }

func load() throws -> Int { throw ShelfError.empty }
func bump(_ total: inout Int, then also: () -> Void) { total += 1; also() }
func orphan() -> Tag { Tag(jar: Jar()) }
func deeper(_ n: Int) -> Int { n < 0 ? 0 : deeper(n + 1) + 1 }

func trap(_ kind: String, _ one: Int) {
    switch kind {
    case "unwrap":
        print(Int(kind)!)
    case "index":
        print([1, 2, 3][one + 4])
    case "overflow":
        print(Int.max + one)
    case "try":
        print(try! load())
    case "fatal":
        fatalError("the shelf fell")
    case "precondition":
        precondition(one == 0, "the shelf must be empty")
    case "cast":
        print((kind as Any) as! Int)
    case "unowned":
        print(orphan().jar.label)
    case "exclusivity":
        let counter = Counter()
        bump(&counter.total) { counter.total += 1 }
    case "deadlock":
        let queue = DispatchQueue(label: "shelf")
        queue.sync { queue.sync { print("never") } }
    case "segv":
        UnsafeMutablePointer<Int>(bitPattern: 8)!.pointee = 1
    case "recursion":
        print(deeper(one))
    case "thread":
        DispatchQueue.global().async { print([1][one]) }
        dispatchMain()
    default:
        print("healthy")
    }
}

print("opening")
trap(CommandLine.arguments[1], CommandLine.arguments.count - 1)
"""
# The reason, and a part of the line to blame.
TRAPS = {
    "unwrap": ("found nil while unwrapping", "Int(kind)!"),
    "index": ("Index out of range", "[one + 4]"),
    "overflow": ("arithmetic overflow", "Int.max"),
    "try": ("ShelfError.empty", "try! load"),
    "fatal": ("the shelf fell", "fatalError"),
    "precondition": ("the shelf must be empty", "precondition(one"),
    "cast": ("Could not cast value of type 'Swift.String'", "as! Int"),
    "unowned": ("unowned reference", "orphan().jar"),
    "exclusivity": ("requires exclusive access", "bump(&"),
    "segv": ("Bad pointer dereference", "bitPattern"),
    "recursion": ("Bad pointer dereference", "func deeper"),
    "thread": ("Index out of range", "global()"),
}


def line_of(text):
    return SOURCE[: SOURCE.index(text)].count("\n") + 1


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    built = compile_swift(tmp_path_factory.mktemp("traps"), SOURCE)
    built.with_suffix(".swift").unlink()
    return built


@pytest.fixture
def verify(agent, project, program):
    # The source was built elsewhere, as on a build machine, and the project has a copy of it.
    (project / "main.swift").write_text(SOURCE)

    def call(kind, **more):
        return agent("verify", program=str(program), args=[kind], settle_s=20, **more)

    return call


@pytest.mark.parametrize("kind", TRAPS)
def test_a_trap_gives_its_reason_and_line(verify, kind):
    reason, blamed = TRAPS[kind]
    reply = verify(kind)
    crash, place = reply["crash"], ("main.swift", line_of(blamed))
    assert reply["verdict"] == "failed" and reason in crash["message"]
    assert (crash["source"]["file"], crash["source"]["line"]) == place
    assert [(issue["file"], issue["line"]) for issue in reply["issues"]] == [place]
    assert f"main.swift:{place[1]}" in reply["summary"]
    assert len(json.dumps(reply)) <= 1400


def test_a_dispatch_deadlock_gives_its_reason_and_the_way_to_its_line(verify):
    reply = verify("deadlock")
    assert reply["verdict"] == "failed" and "deadlock" in reply["summary"]
    assert "debug=true" in reply["error"]["hint"] and len(json.dumps(reply)) <= 1400


def test_a_healthy_run_passes(verify):
    assert verify("none", expect=[{"log": "healthy"}, {"no_issues": True}])["verdict"] == "passed"


def test_the_users_own_backtracer_settings_bring_no_prompt_back(verify):
    began = time.monotonic()
    reply = verify("fatal", env={"SWIFT_BACKTRACE": "enable=yes,interactive=yes,timeout=120"})
    assert reply["crash"]["signal"] and time.monotonic() - began < 60


def test_explain_reads_a_saved_backtrace(agent, project, program):
    (project / "main.swift").write_text(SOURCE)
    (project / "crash.txt").write_bytes(
        subprocess.run([program, "index"], capture_output=True).stderr
    )
    reply = agent.ok("explain", path="crash.txt")
    assert reply["reason"] == "Fatal error: Index out of range" and len(json.dumps(reply)) <= 1400
    assert reply["source"]["line"] == line_of("[one + 4]")
