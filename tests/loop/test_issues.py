"""What the runtime reported in the window, and what that means for the verdict."""

import subprocess
import sys

import pytest

from support.consoles import SAMPLES
from support.needs import need_program

DONE = {"log": "^done$"}
BUGS = """\
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int total = 2147483647;
void *count(void *unused) { total--; return 0; }
int main(int n, char **words) {
  if (*words[1] == 'a') strcpy(malloc(2), words[1]);
  if (*words[1] == 'u') total += n;
  pthread_t other;
  if (*words[1] == 't') { pthread_create(&other, 0, count, 0); count(0); pthread_join(other, 0); }
  puts("done");
}
"""


def judge_console(agent, text, *expect):
    """Verify a program that prints this text, and ends well."""
    (agent.project / "console.txt").write_text(f"{text}\ndone\n")
    return agent("verify", program="cat", args=["console.txt"], expect=[DONE, *expect])


def test_a_line_that_only_sounds_like_a_crash_passes(agent):
    text = "ERROR: HtmlSanitizer: dropped a script tag\nGET /search?q=Fatal Python error: x 200"
    reply = judge_console(agent, text, {"no_issues": True})
    assert reply["verdict"] == "passed" and "issues" not in reply


@pytest.mark.parametrize(
    ("sanitizer", "message", "line"),
    [("address", "heap-buffer-overflow", 8), ("undefined", "overflow", 9), ("thread", "race", 6)],
)
def test_a_sanitizer_fails_the_verdict_even_if_the_exit_code_is_lost(
    agent, project, sanitizer, message, line
):
    (project / "bugs.c").write_text(BUGS)
    argv = [need_program("clang-19"), "-g", f"-fsanitize={sanitizer}", "bugs.c"]
    subprocess.run(argv, cwd=project, check=True)
    wrapper = f"./a.out {sanitizer}; echo over"
    reply = agent("verify", program="sh", args=["-c", wrapper], expect=[{"log": "^over$"}])
    (issue,) = reply["issues"]
    assert reply["verdict"] == "failed" and f"at bugs.c:{line}" in reply["summary"]
    assert (issue["kind"], issue["file"], issue["line"]) == ("sanitizer", "bugs.c", line)
    assert message in issue["message"]
    assert reply["lines"][-1][0] == issue["log_line"] + 1  # the report's head, not its legend


def test_a_log_expectation_allows_a_panic_but_not_by_matching_its_stack(agent):
    panic = SAMPLES["rust in its library"][0]
    allowed = judge_console(agent, panic, {"log": "insertion index"})
    assert allowed["verdict"] == "passed" and allowed["issues"][0]["kind"] == "panic"
    assert judge_console(agent, panic, {"log": "jars::main"})["verdict"] == "failed"


def test_a_panic_may_be_expected_by_its_step_or_by_the_whole_call(agent, project):
    (project / "panic.txt").write_text(SAMPLES["rust in its library"][0] + "\ndone\n")
    line = "echo up; while :; do if rm go 2>/dev/null; then cat panic.txt; fi; sleep 0.05; done"
    agent.ok("launch", program="sh", args=["-c", line], ready="up")
    agent.configure(settle_s=20)
    panic = {"log": "insertion index"}
    plain = {"operation": "run", "command": "touch go", "expect": [DONE]}
    expecting = plain | {"expect": [DONE, panic]}
    agent.ok("run", steps=[expecting], settle_s=0)
    agent.ok("run", steps=[plain], expect=[panic], settle_s=0)
    later = agent("run", steps=[expecting], command="touch go; sleep 1", settle_s=0)
    assert later["verdict"] == "failed" and "panicked" in later["summary"]


def test_warnings_are_counted_and_fail_only_no_issues(agent, project):
    (project / "pubspec.yaml").write_text("name: larder\n")
    (project / "lib").mkdir()
    (project / "lib" / "shelf.dart").write_text("void open() {\n  jars.first;\n}\n")
    far = "\nfiller" * 1500
    text = "\n".join(SAMPLES[name][0] + far for name in ("flutter", "layout", "flutter"))
    reply = judge_console(agent, text)
    assert reply["verdict"] == "passed" and "2 issues (flutter exception" in reply["summary"]
    assert reply["issues"][0] == {
        "kind": "flutter_exception",
        "message": "Unhandled Exception: Bad state: No element",
        "file": "lib/shelf.dart",
        "line": 2,
        "log_line": 1,
        "count": 2,
    }
    strict = judge_console(agent, text, {"no_issues": True})
    assert strict["verdict"] == "failed" and "shelf.dart:2" in strict["summary"]
    agent.fails("invalid_input", "run", command="true", expect=[{"no_issues": False}])


def test_a_fault_is_found_among_more_warnings_than_are_listed_or_read_at_once(agent):
    noise = [f"KeyError: {chr(97 + n % 20)}\n    at f (/a.js:1:1)" + "\n" * 9 for n in range(2200)]
    reply = judge_console(agent, "".join(noise) + SAMPLES["undefined"][0])
    assert reply["verdict"] == "failed" and reply["issues"][0]["kind"] == "sanitizer"
    assert [issue["count"] for issue in reply["issues"]] == [1] + [110] * 9


def test_only_the_windows_issues_count_and_secrets_stay_out(agent, project):
    (project / "app.py").write_text(
        "import os, signal, threading, time\n"
        "def work(): raise KeyError(os.environ['TOKEN'])\n"
        "def spawn(*_):\n"
        "    thread = threading.Thread(target=work); thread.start(); thread.join(); print('done')\n"
        "signal.signal(signal.SIGUSR1, spawn); spawn(); time.sleep(600)\n"
    )
    app = {"program": sys.executable, "args": ["app.py"], "env": {"TOKEN": "hunter22"}}
    pid = agent.ok("launch", **app, ready="^done$")["pid"]
    agent.ok("run", command="true", expect=[{"no_issues": True}], settle_s=0)
    (issue,) = agent.ok("run", command=f"kill -USR1 {pid}", expect=[DONE])["issues"]
    assert (issue["kind"], issue["line"], issue["count"]) == ("thread_exception", 2, 1)
    assert issue["message"] == "KeyError: '<env:TOKEN>'"


def test_no_issues_is_undecided_where_lines_were_missed(agent):
    agent.configure(log_limit_mb=0.01)
    reply = agent("verify", program="seq", args=["20000"], expect=[{"no_issues": True}])
    assert reply["verdict"] == "inconclusive"
