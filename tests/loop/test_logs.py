import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.agent import eventually, python, texts


def captured(agent, code):
    """Run a program to its end."""
    reply = agent.ok("launch", **python(code))
    agent.fails("not_found", "wait", match="^never logged$")
    return reply


def test_paging_by_cursor_loses_and_repeats_nothing(agent):
    captured(agent, "for n in range(1, 3001): print(n, 'é' * 9)")
    seen, cursor, more = [], 0, True
    while more:
        reply = agent.ok("logs", since=cursor, limit=1000)
        assert len(json.dumps(reply)) <= 8000 and "left_out" not in reply
        seen, cursor, more = seen + reply["lines"], reply["cursor"], reply["more"]
    assert seen == [[n, f"{n} {'é' * 9}"] for n in range(1, 3001)]
    assert "lines" not in agent.ok("logs", since=cursor)


def test_filters(agent):
    lines = ["INFO up", "ERROR disk", "no error here", "warning: low", "KeyError: 'a'", "DEBUG x"]
    captured(agent, f"print(*{lines}, sep='\\n')")
    assert texts(agent.ok("logs", grep="(?i)error", tail=2)) == ["no error here", "KeyError: 'a'"]
    assert texts(agent.ok("logs", level="error")) == ["ERROR disk", "KeyError: 'a'"]
    assert texts(agent.ok("logs", level="WARN", since=2, until=4)) == ["warning: low"]
    assert agent.ok("logs", grep="absent")["cursor"] == 6
    agent.fails("invalid_input", "logs", since=7)
    agent.fails("invalid_input", "logs", since=3, until=2)


def test_text_is_safe_to_show_and_searchable_as_shown(agent):
    raw = b"\x1b[31mre\x1b[0md\r\n\x1b]0;title\x07a\x08b\rc\n\xff\xfe bad\n\xe2\x80\xaeflip\nend"
    captured(agent, f"import os; os.write(1, {raw!r})")
    expected = ["red", r"a\x08b\rc", "\ufffd\ufffd bad", r"\u202eflip", "end"]
    assert texts(agent.ok("logs")) == expected
    assert texts(agent.ok("logs", grep="red")) == texts(agent.ok("logs", grep="^red$")) == ["red"]


def test_a_very_long_line_is_cut_in_replies_and_whole_on_disk(agent):
    captured(agent, "print('x' * 3_000_000 + 'END'); print('next')")
    reply = agent.ok("logs")
    assert "more characters" in texts(reply)[0] and texts(reply)[1] == "next"
    assert Path(reply["log_path"]).read_text() == "x" * 3_000_000 + "END\nnext\n"
    assert agent.ok("logs", grep="END$")["lines"][0][0] == 1


def test_a_catastrophic_pattern_is_answered(agent):
    captured(agent, "print('a' * 50_000 + '!')")
    assert "lines" not in agent.ok("logs", grep="^(a|aa|a+)+$")


@pytest.mark.parametrize("pattern", ["(", "(?=a)", r"(a)\1", "(a{1000}){1000}"])
def test_an_unusable_pattern_is_refused(agent, pattern):
    assert "regular expression" in agent.fails("invalid_input", "logs", grep=pattern)["summary"]


def test_the_size_limit_leaves_a_marker_a_count_and_the_last_lines(agent):
    agent.configure(log_limit_mb=0.1)
    path = Path(captured(agent, "for n in range(100_000): print(n)")["log_path"])
    lines = path.read_text().splitlines()
    limit, dropped = [line for line in lines if line.startswith("[device-debugger]")]
    assert "limit of 0.1 MB" in limit and lines[-1] == "99999"
    assert len(lines) - 2 + int(dropped.split()[1]) == 100_000
    assert path.stat().st_size < 0.1 * 2**20 + 17_000


def test_silence_is_mentioned_once(agent, puppet):
    agent.configure(quiet_s=0.2)
    agent.ok("launch", **puppet.launch)
    eventually(lambda: agent.ok("logs", since=1).get("lines"))
    agent.fails("timeout", "wait", match="no output", timeout_s=1)
    assert texts(agent.ok("logs", since=1)) == [
        "[device-debugger] no output for 0.2 s; still listening"
    ]


def test_wait_returns_the_line_that_comes(agent, puppet):
    cursor = agent.ok("launch", **puppet.launch)["cursor"]
    assert agent.fails("timeout", "wait", match="ready", since=cursor, timeout_s=0.1)["cursor"] == 1
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(agent.ok, "wait", match="ready", since=cursor)
        puppet.do("print('noise'); print('ready again')")
    assert waiting.result()["line"] == [3, "ready again"]
    assert "s ago" in agent.ok("wait", match="ready")["summary"]


def test_wait_ends_with_the_app(agent, puppet):
    agent.ok("launch", **puppet.launch)
    puppet.do("os.abort()", wait=False)
    assert agent.fails("not_found", "wait", match="never")["crash"]["signal"] == "SIGABRT"
