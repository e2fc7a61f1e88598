"""When the list of values to redact is damaged, nothing that the app printed is shown."""

import json

from support.agent import store_root, texts

TOKEN = "tok-4711-abcdef"
APP = {
    "program": "sh",
    "args": ["-c", 'echo "up with $API_TOKEN"; exec sleep 600'],
    "env": {"API_TOKEN": TOKEN},
    "ready": "up",
}


def test_a_damaged_mask_withholds_lines_and_leaves_the_verdict(agent):
    capture = agent.ok("launch", **APP)["capture"]
    assert "up with <env:API_TOKEN>" in texts(agent.ok("logs", since=0))
    file = store_root() / "jobs" / capture / "masks.json"
    whole = file.read_text()
    for damaged in ("", whole[:-9], whole.replace("4711", "4712"), "[]"):
        file.write_text(damaged)
        assert "masks.json" in agent.fails("denied", "logs", since=0)["error"]["message"]
        agent.fails("denied", "details", id=capture)
        found = agent.ok("wait", match="up with tok-4711", since=0)
        assert found["line"][1] == "<withheld: masks.json is damaged>"

    run = agent.ok("run", command=f"echo {TOKEN}", expect=[{"no_log": "error"}], settle_s=0)
    assert run["verdict"] == "passed" and TOKEN not in json.dumps(run)
    for written in (agent.ok("report"), agent.ok("save_flow", path="a.flow.yaml")):
        assert TOKEN not in (agent.project / written["path"]).read_text()

    agent.ok("launch", **APP, force=True)
    assert "up with <env:API_TOKEN>" in texts(agent.ok("logs", since=0))
