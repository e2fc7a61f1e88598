"""The read-only guard, judged by real lldb and by what then happened to the process."""

READING = {
    "bt": "print_order",
    "th b -c 1": "initial",
    "bt all": "label",
    "v order->id": "7",
    "fr v -P1 order": "customer = ",
    "p order->items[1] + attempts * 10": "25",
    "p/x attempts": "0x00000002",
    "p order->id == 7": "true",
    "expr sizeof(*order)": "32",
    "x/3dw &order->items": "4",
    "memory read --cou 1 -s4 -fd order": "7",
    "re r pc": "initial",
    "im loo -n twice": "orders.c",
    "di -c 2": "initial",
    "ta v total": "total = 0",
    "l orders.c:1": "assert.h",
}
ACTING = [
    *("c", "cont", "n", "si", "finish", "proc k", "run", "detach", "quit", "th ret 1", "j 3"),
    *("p attempts = 9", "p attempts++", "expr attempts <<= 1", "call leave_mark()"),
    *("p (leave_mark)()", "po order", "v -O order", "v --obj order", "vo order"),
    *("p __atomic_store_n(&attempts, 9, 0)", "expr --allow-jit true -- leave_mark()"),
    *("mem wr &attempts 9", "reg wr pc 0", "b main", "settings set auto-confirm true"),
    *("sh touch mark", "pla sh touch mark", "script open('mark', 'w')", "command alias bt2 c"),
    *("v `leave_mark()`", "x leave_mark()", "di -s leave_mark()", "im loo -a 'leave_mark()'"),
    *("x -o mark order", "x --outf mark order", "x -Lo mark order", "l x' -a 'leave_mark():1"),
]


def test_commands_that_read_work_however_they_are_spelled(agent, start):
    start("null")
    for command, expected in READING.items():
        assert expected in agent.ok("debug_command", lldb_command=command)["output"], command
    assert "40" in agent.ok("debug_command", lldb_command="v width", frame=1)["output"]
    agent.fails("invalid_input", "debug_command", lldb_command="frobnicate")
    agent.fails("invalid_input", "debug_command", lldb_command="bt\ncontinue")
    agent.fails("tool_failed", "debug_command", lldb_command="v missing")
    long = agent.ok("debug_command", lldb_command="help", max_bytes=2000)
    assert agent.ok("details", id=long["details"], grep="watchpoint")["lines"]


def test_commands_that_act_are_refused_until_unsafe(agent, start, project):
    before = start("null")
    agent.ok("debug_command", lldb_command="command alias look process continue", unsafe=True)
    agent.ok("debug_command", lldb_command="command regex see 's/(.*)/shell %1/'", unsafe=True)
    for command in [*ACTING, "look", "see touch mark"]:
        assert agent("debug_command", lldb_command=command)["error"]["code"] == "denied", command
    after = agent.ok("debug_inspect")
    assert (after["stop"], after["variables"]) == (before["stop"], before["variables"])
    assert not (project / "mark").exists()

    agent.ok("debug_command", lldb_command="call leave_mark()", unsafe=True)
    assert (project / "mark").exists()
    agent.configure(allow_shell=False)
    agent.fails("denied", "debug_command", lldb_command="bt", unsafe=True)


def test_secrets_from_env_stay_out_of_replies(agent, start):
    brief = start("assert", env={"API_TOKEN": "hunter2hunter2"})
    shown = agent.ok("debug_command", lldb_command="v token")["output"] + str(brief)
    assert "hunter2" not in shown and shown.count("<env:API_TOKEN>") == 2
