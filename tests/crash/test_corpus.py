"""Real reports and samples, against their model-labelled expectations."""

import json

import pytest

from support.needs import corpus_cases

CRASHES = corpus_cases("crash", lambda entry: entry["kind"] == "crash-report")
SAMPLES = corpus_cases("crash", lambda entry: entry["kind"] != "crash-report")


def assert_shown(frames, expected):
    (frame,) = [frame for frame in frames if frame["index"] == expected["index"]]
    assert frame.get("symbol", "").startswith(expected.get("symbol_starts_with", ""))
    for key in expected.keys() - {"symbol_starts_with"}:
        assert frame.get(key) == expected[key]


@pytest.mark.parametrize(("path", "entry"), CRASHES)
def test_a_real_report_is_summarised(agent, path, entry):
    expect, reply = entry["expect"], agent.ok("explain", path=str(path))
    assert agent.ok("crashes", path=str(path))["frames"] == reply["frames"]
    for key in ("process", "pid", "os_version", "exception_type", "signal", "crashed_thread"):
        assert reply.get(key) == expect[key]
    assert reply.get("bundle_id") == expect.get("bundle_id", expect.get("identifier"))
    assert reply.get("simulator", False) == expect["simulator"]
    for frame in (*expect["top_frames"], expect["first_app_frame"]):
        assert_shown(reply["frames"], frame)
    assert reply["first_app_frame"] == expect["first_app_frame"]["index"]
    if thrown := expect.get("last_exception_first_app_frame"):
        assert_shown(reply["exception_frames"], thrown)
    for key in ("exception_name", "exception_reason_contains", "exception_subtype"):
        assert expect.get(key, "") in reply.get("reason", "")
    assert reply["meaning"] and len(json.dumps(reply)) <= 1400


@pytest.mark.parametrize(("path", "entry"), CRASHES + SAMPLES)
def test_a_real_file_cut_anywhere_gets_a_true_reply(agent, project, path, entry):
    data = path.read_bytes()
    for share in (0.002, 0.02, 0.1, 0.4, 0.9):
        (project / "cut").write_bytes(data[: int(len(data) * share)])
        reply = agent("crashes", path="cut")
        if reply["ok"]:
            assert reply["process"] == entry["expect"]["process"]
            assert reply.get("signal") in (None, entry["expect"].get("signal"))
        else:
            assert reply["error"]["code"] == "invalid_input"


@pytest.mark.parametrize(("path", "entry"), SAMPLES)
def test_a_real_sample_gives_the_main_threads_heaviest_stack(agent, path, entry):
    expect, reply = entry["expect"], agent.ok("explain", path=str(path))
    sample = reply["sample"]
    assert (reply["process"], reply["pid"]) == (expect["process"], expect["pid"])
    for key in ("interval_ms", "main_thread_samples", "thread_count"):
        assert sample[key] == expect[key]
    assert sample["frames"][-1]["symbol"] == expect.get("main_thread_root_symbol", "start")
    assert sample["frames"][0]["symbol"] == "mach_msg_trap" and sample["state"] == "idle"
    if top := expect.get("heaviest_top_of_stack"):
        assert sample["top_of_stack"][0] == [top["symbol"], top["samples"]]
