import os

import psutil

from support.agent import eventually, is_alive, store_root, texts

NO_ERROR = {"expect": [{"no_log": "ERROR"}], "settle_s": 0}


def supervisor_of(launched):
    return psutil.Process(launched["pid"]).ppid()


def test_an_app_whose_last_lines_found_no_room_does_not_pass(agent, puppet, limit_files):
    launched = agent.ok("launch", **puppet.launch)
    puppet.do("print('x' * 20_000)")
    agent.ok("logs")
    limit_files(supervisor_of(launched), 20_000)  # room for the record, and none in the log
    order = puppet.order("print('ERROR'); os._exit(0)", wait=False)
    reply = agent("run", command=order, expect=NO_ERROR["expect"], settle_s=20)
    assert reply["verdict"] == "inconclusive" and "could not be written" in reply["summary"]


def test_once_there_is_room_the_loss_is_marked_and_runs_pass_again(agent, puppet, limit_files):
    launched = agent.ok("launch", **puppet.launch)
    limit_files(supervisor_of(launched), 0)
    reply = agent("run", command=puppet.order("print('ERROR')"), **NO_ERROR)
    assert reply["verdict"] == "inconclusive"
    limit_files(supervisor_of(launched), None)
    agent.ok("run", command=puppet.order("print('fine')"), **NO_ERROR)
    _, gap, last = texts(agent.ok("logs"))
    assert "1 lines were lost" in gap and last == "fine"


def test_a_record_that_found_no_room_is_written_later(agent, puppet, limit_files):
    launched = agent.ok("launch", **puppet.launch)
    limit_files(supervisor_of(launched), 0)
    agent.ok("stop")
    limit_files(supervisor_of(launched), None)
    meta = store_root() / "jobs" / launched["capture"] / "meta.json"
    eventually(lambda: '"status": "stopped"' in meta.read_text())


def test_a_full_store_refuses_a_launch_and_still_reads_and_ends(agent, puppet, limit_files):
    launched = agent.ok("launch", **puppet.launch)
    limit_files(os.getpid(), 1000)
    try:
        refused = agent("launch", program="sleep", args=["600"])
        read, ended = agent("logs"), agent("terminate")
    finally:
        limit_files(os.getpid(), None)
    assert not refused["ok"] and "disk space" in refused["error"]["hint"]
    assert texts(read) == ["puppet ready"] and ended["ok"] and not is_alive(launched["pid"])
    assert [job.name for job in store_root().glob("jobs/*")] == [launched["capture"]]
