"""A Rust panic raises no signal, so the debugger sets a breakpoint for it."""

import json
import subprocess

import pytest

from support.needs import need_program

SOURCE = """\
fn pick(items: &[i32], index: usize) -> i32 {
    let label = "tea";
    items[index] + label.len() as i32
}
fn main() {
    println!("picked {}", pick(&[1, 2], std::env::args().count()));
}
"""


@pytest.fixture
def shelf(project):
    need_program("rustc")
    (project / "shelf.rs").write_text(SOURCE)
    subprocess.run(["rustc", "-g", "shelf.rs"], cwd=project, check=True)
    return "./shelf"


def test_debug_start_stops_at_a_panic_and_not_without_one(agent, shelf):
    brief = agent.ok("debug_start", program=shelf, args=["more"], env={"RUST_BACKTRACE": "full"})
    assert "crashed" in brief["summary"] and brief["reason"] == "Rust panic"
    assert (brief["source"]["file"], brief["source"]["line"]) == ("shelf.rs", 3)
    assert [frame["symbol"] for frame in brief["frames"]] == ["shelf::pick", "shelf::main"]
    assert {"(unsigned long) index = 2", '(&str) label = "tea"'} <= set(brief["variables"])
    assert "the len is 2 but the index is 2" in str(brief["last_lines"])
    assert len(json.dumps(brief)) <= 1600
    assert agent.ok("debug_step", action="continue", control=True)["exit_code"] == 101

    healthy = agent.ok("debug_start", program=shelf, control=True, breakpoints=["shelf::peck"])
    assert healthy["exit_code"] == 0
    assert "Breakpoint 2 matches no loaded code: shelf::peck." in healthy["warnings"]
