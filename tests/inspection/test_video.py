import signal
from pathlib import Path

from amplifier_module_tool_device_debugger.core.jobs.job import find_job
from amplifier_module_tool_device_debugger.core.store import Store
from support import standins
from support.agent import Agent, eventually, store_root


def recorder():
    with standins.state("recorder") as state:
        return dict(state)


def test_a_recording_is_stopped_by_one_sigint(agent, simulator, project):
    started = agent.ok("record_video", action="start", path="out/demo.mp4")
    assert "path" not in started
    agent.fails("busy", "record_video", action="start")
    stopped = agent.ok("record_video", action="stop")
    assert stopped["path"] == str(project / "out/demo.mp4")
    assert stopped["duration_s"] > 0
    assert [file.name for file in (project / "out").iterdir()] == ["demo.mp4"]
    assert recorder() == {"lock": None, "signals": [signal.SIGINT]}
    assert "Nothing was recording" in agent.ok("record_video", action="stop")["summary"]


def test_a_duration_records_in_one_call(agent, simulator):
    reply = agent.ok("record_video", duration_s=0.2)
    assert reply["duration_s"] >= 0.2
    assert Path(reply["path"]).stat().st_size == reply["size_bytes"]


def test_a_killed_supervisor_does_not_leave_the_mac_unable_to_record(agent, simulator):
    job = find_job(Store(store_root()), agent.ok("record_video")["job"])
    supervisor = job.meta().supervisor
    supervisor.send(signal.SIGKILL)
    eventually(lambda: not supervisor.is_alive())
    agent.fails("tool_failed", "record_video", action="stop")
    assert eventually(lambda: recorder().get("signals")) == [signal.SIGINT]
    agent.ok("record_video", duration_s=0.1)


def test_a_lock_left_by_a_killed_recorder_is_explained(agent, simulator):
    with standins.state("recorder") as state:
        state["lock"] = 1
    reply = agent.fails("busy", "record_video")
    assert "SimStreamProcessorService" in reply["error"]["hint"]


def test_an_empty_recording_fails_and_spares_the_older_video(agent, simulator, project):
    (project / "demo.mp4").write_text("older")
    agent.ok("record_video", path="demo.mp4")
    with simulator.state() as device:
        device["state"] = "Shutdown"
    assert (
        "no playable video" in agent.fails("tool_failed", "record_video", action="stop")["summary"]
    )
    assert [file.read_text() for file in project.iterdir()] == ["older"]
    agent.fails("not_ready", "record_video")


def test_another_project_cannot_stop_it(agent, simulator, tmp_path):
    agent.ok("record_video")
    Agent(tmp_path / "home", "stranger").fails("not_found", "record_video", action="stop")
    assert recorder()["lock"]


def test_bad_calls(agent, simulator):
    agent.fails("invalid_input", "record_video", path="main.swift")
    agent.fails("invalid_input", "record_video", action="stop", duration_s=3)
    agent.fails("unsupported", "record_video", target="host")
