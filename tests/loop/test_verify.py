import sys
from pathlib import Path

import pytest

from support.agent import CLI, eventually, is_alive, python, texts
from support.needs import need_program
from support.programs import CRASHING_C, compile_c


def failing(agent, verdict, operation, **parameters):
    reply = agent.fails("verification_failed", operation, **{"settle_s": 0.1, **parameters})
    assert reply["verdict"] == verdict, reply
    return reply


def test_http_server_with_curl(agent):
    curl = need_program("curl")
    launched = agent.ok(
        "launch",
        program=sys.executable,
        args=["-m", "http.server", "0", "--bind", "127.0.0.1"],
        ready=r"port \d+",
    )
    port = texts(launched)[0].split()[5]
    reply = agent.ok(
        "restart",
        args=["-m", "http.server", port, "--bind", "127.0.0.1"],
        goal="the index is served",
        command=f"{curl} -fsS --noproxy '*' 127.0.0.1:{port}/",
        expect=[{"log": '"GET / HTTP/1.1" 200'}],
    )
    assert (reply["verdict"], reply["goal"]) == ("passed", "the index is served")
    assert (reply["since"], reply["until"], reply["new_lines"]) == (1, 2, 1)
    assert "</html>" in reply["output"]


def test_a_c_program_that_crashes_keeps_its_last_printf(agent, project):
    program = compile_c(project, CRASHING_C)
    reply = failing(
        agent,
        "failed",
        "verify",
        program=program,
        ready="waiting",
        command="touch trigger",
        settle_s=20,
    )
    assert reply["crash"]["signal"] == "SIGSEGV"
    assert texts(reply) == ["last words"]


def test_the_window_holds_exactly_what_the_command_caused(agent, puppet):
    agent.ok("launch", **puppet.launch)
    puppet.do("print('saved 1'); print('half a line', end='', flush=True)")
    reply = failing(
        agent,
        "failed",
        "run",
        command=puppet.order("print('save failed'); print('idle')"),
        expect=[{"log": "saved|half"}],
    )
    assert texts(reply) == ["save failed", "idle"]
    assert texts(agent.ok("logs", since=reply["since"], until=reply["until"])) == texts(reply)
    assert reply["checks"][0]["nearest"][0][1] == "save failed"


def test_a_line_written_in_pieces_stays_one_line(agent, puppet):
    pieces = "os.write(1, b'ERR'); threading.Timer(0.15, os.write, [1, b'OR\\nunfinished']).start()"
    expect = [{"no_log": "ERROR"}]
    command = puppet.order(pieces)
    reply = failing(
        agent, "failed", "verify", **puppet.launch, command=command, expect=expect, settle_s=1
    )
    assert texts(reply) == ["ERROR", "unfinished"]


def test_a_late_line_counts_and_ends_the_window_early(agent, puppet):
    late = puppet.order("threading.Timer(0.3, print, ['late']).start()")
    agent.configure(settle_s=9999)
    reply = agent.ok("verify", **puppet.launch, command=late, expect=[{"log": "late"}])
    assert texts(reply) == ["late"]


@pytest.mark.parametrize("check", [{"no_log": "again"}, {"log": "first|again", "count": 1}])
def test_a_check_that_a_later_line_can_break_keeps_the_window_open(agent, puppet, check):
    order = "print('first'); threading.Timer(0.6, lambda: (print('again'), os._exit(0))).start()"
    expect = [{"log": "first"}, check]
    failing(
        agent,
        "failed",
        "verify",
        **puppet.launch,
        command=puppet.order(order),
        expect=expect,
        settle_s=60,
    )


def test_a_crash_right_after_the_expected_line_fails(agent, puppet):
    order = puppet.order("print('done'); os.abort()", wait=False)
    expect = [{"log": "done"}, {"no_log": "never"}]
    reply = failing(
        agent, "failed", "verify", **puppet.launch, command=order, expect=expect, settle_s=60
    )
    assert reply["crash"]["signal"] == "SIGABRT"
    assert [check["status"] for check in reply["checks"]] == ["passed", "passed"]


def test_a_non_zero_exit_fails_with_the_tail_of_its_output(agent, puppet):
    reply = failing(
        agent, "failed", "verify", **puppet.launch, command="seq 100; echo oh >&2; exit 3"
    )
    assert reply["exit_code"] == 3 and reply["output"].endswith("100\noh")
    assert texts(agent.ok("details", id=reply["details"], grep="^1$")) == ["1"]


def test_when_nothing_could_have_failed_nothing_is_proved(agent, puppet):
    failing(agent, "inconclusive", "verify", **puppet.launch, command="true")
    reply = agent.ok("run", command=puppet.order("print('something')"), settle_s=0)
    assert "only the exit code was checked" in reply["summary"]


def test_with_no_command_the_launch_is_judged(agent):
    reply = agent.ok(
        "verify", **python("print('sum is 4')"), expect=[{"log": "sum is 4"}], settle_s=60
    )
    assert reply["since"] == 0 and "exit_code" not in reply


def test_an_app_that_dies_before_it_is_ready_is_never_provoked(agent, project):
    reply = failing(
        agent, "failed", "verify", **python("1/0"), ready="up", command="touch provoked"
    )
    assert "ZeroDivisionError" in str(reply["crash"]) and not (project / "provoked").exists()


def test_run_with_no_capture_still_runs_in_the_project(agent, project):
    reply = failing(agent, "inconclusive", "run", command="pwd > where", expect=[{"no_log": "x"}])
    assert Path((project / "where").read_text().strip()) == project
    assert reply["checks"][0]["status"] == "inconclusive"


def test_run_tells_of_an_app_that_had_already_crashed(agent, puppet):
    pid = agent.ok("launch", **puppet.launch)["pid"]
    puppet.do("os.abort()", wait=False)
    eventually(lambda: not is_alive(pid))
    reply = failing(agent, "inconclusive", "run", command="true", expect=[{"no_log": "x"}])
    assert reply["crash"]["signal"] == "SIGABRT"


def test_no_log_proves_nothing_once_the_app_is_cut_off(agent, puppet):
    pid = agent.ok("launch", **puppet.launch)["pid"]
    reply = failing(
        agent, "inconclusive", "run", command=f"kill {pid}", expect=[{"no_log": "x"}], settle_s=60
    )
    assert "crash" not in reply and "terminated" in reply["summary"]


def test_no_log_proves_nothing_in_a_full_log(agent, puppet):
    agent.configure(log_limit_mb=0.01)
    flood = puppet.order("print('x' * 50 + '\\n' * 20000); print('ERROR')")
    failing(
        agent,
        "inconclusive",
        "verify",
        **puppet.launch,
        command=flood,
        expect=[{"no_log": "ERROR"}],
    )
    failing(agent, "inconclusive", "run", command="true", expect=[{"no_log": "ERROR"}])


def test_our_markers_satisfy_nothing(agent, puppet):
    agent.configure(quiet_s=0.1)
    agent.ok("launch", **puppet.launch)
    command = puppet.order("print('one')")
    expect = [{"log": "no output"}]
    reply = failing(agent, "failed", "run", command=command, expect=expect, settle_s=2)
    assert "no output" in texts(agent.ok("logs", since=reply["since"], until=reply["until"]))[-1]


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ('INFO [1] event {"id": 7, "tag": "aa"} sent', "passed"),
        ('event {"id": "7"}', "failed"),
        ('event {"cut": {"id": 7}, "off', "failed"),
        ('event {"id": 7, "tag": "' + "a" * 80 + '!"}', "failed"),
        ("event without JSON", "failed"),
    ],
)
def test_a_lines_json_against_a_schema(agent, line, verdict):
    properties = {"id": {"type": "integer"}, "tag": {"pattern": "^(a+)+$"}}
    schema = {"type": "object", "required": ["id"], "properties": properties}
    expect = [{"log": "event", "schema": schema}]
    assert (
        agent("verify", **python(f"print({line!r})"), expect=expect, settle_s=60)["verdict"]
        == verdict
    )


def test_a_timeout_kills_the_whole_group(agent, puppet, project):
    agent.ok("launch", **puppet.launch)
    command = "trap '' TERM; sleep 600 & echo $! > child; echo started; wait"
    reply = agent.fails("timeout", "run", command=command, timeout_s=3)
    assert reply["output"].endswith("started") and "verdict" not in reply
    assert not is_alive(int((project / "child").read_text()))


def test_a_background_child_neither_holds_the_call_nor_outlives_it(agent, project):
    failing(agent, "inconclusive", "run", command="sleep 600 & echo $! > child")
    assert not is_alive(int((project / "child").read_text()))


def test_the_command_can_call_the_cli(agent, puppet):
    command = f"{puppet.order('print(6 * 7)')} && {CLI} logs --grep 42 --json"
    assert '[2, "42"]' in agent.ok("verify", **puppet.launch, command=command, settle_s=0)["output"]


def test_keep_app_false_ends_the_app_after_the_verdict(agent, puppet):
    reply = agent.ok("verify", **puppet.launch, expect=[{"log": "ready"}], keep_app=False)
    assert reply["state"] == "exited" and not is_alive(reply["pid"])


def test_shell_lines_can_be_turned_off(agent, puppet, project):
    agent.configure(allow_shell=False)
    agent.fails("denied", "verify", **puppet.launch, command="touch ran")
    agent.fails("denied", "run", command="touch ran")
    agent.configure(build_command="touch ran")
    agent.fails("denied", "launch", **puppet.launch)
    assert not (project / "ran").exists() and "captures" not in agent.ok("status")


def test_a_settle_s_that_was_given_is_waited_out_for_a_late_crash(agent, puppet):
    order = puppet.order("print('saved'); threading.Timer(0.7, os.abort).start()")
    check = {"command": order, "expect": [{"log": "saved"}], "settle_s": 60}
    reply = failing(agent, "failed", "verify", **puppet.launch, **check)
    assert reply["crash"]["signal"] == "SIGABRT"
