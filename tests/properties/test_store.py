"""Whatever is done to a file in the store, each reader answers or says that it is damaged."""

import json

from support.agent import python, store_root
from support.damage import ROUNDS, damaged, odd_value, places, replaced, seeded

# These would aim a signal or a connection, so they stay as they are.
AIMING = {"pid", "socket", "supervisor", "process", "children", "lease"}


def damaged_record(chance, data):
    first, _, rest = data.partition(b"\n")
    record = json.loads(first)
    path = chance.choice([path for path in places(record) if AIMING.isdisjoint(path)])
    retyped = json.dumps(replaced(record, path, odd_value(chance))).encode() + b"\n" + rest
    return chance.choice([data[: chance.randrange(len(data))], b"[]", b"[" * 3000, *[retyped] * 9])


def test_a_damaged_file_in_the_store_is_never_a_bug(agent):
    app = python("import time; print('ready\\nwarm', flush=True); time.sleep(600)")
    steps = [{"operation": "wait", "match": "warm", "since": 0, "timeout_s": 20}]
    reply = agent.ok("verify", **app, ready="ready", steps=steps, settle_s=0, keep_app=False)
    agent.ok("stop")
    capture = {"capture": reply["capture"]}
    readers = {
        "jobs": [("status", {}), ("logs", capture | {"since": 0}), ("crashes", capture)],
        "runs": [("report", {})],
        "projects": [("report", {}), ("list_targets", {})],
        "journals": [("save_flow", {"path": "a.flow.yaml", "force": True})],
    }
    for area, calls in readers.items():
        files = sorted(file for file in (store_root() / area).rglob("*") if file.is_file())
        assert files, area
        for file in files:
            chance, sound = seeded(file.name), file.read_bytes()
            damage = damaged_record if sound.startswith(b'{"format"') else damaged
            for _ in range(8 * ROUNDS):
                file.write_bytes(damage(chance, sound))
                for operation, parameters in calls:
                    agent(operation, **parameters)  # which fails on `internal`
            file.write_bytes(sound)
