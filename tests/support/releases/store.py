"""A whole store that a release wrote, and what that release replied when it opened the store.

Records hold absolute paths, and some names in the store are hashes of paths. So a frozen store
is written as if it had been made under `FROZEN_ROOT`, and each test moves it to its own folder.
The hash and the checksum are restated here, because they are part of the format.
"""

import contextlib
import hashlib
import json
import re
import struct
import tempfile
import time
import zlib
from pathlib import Path

import yaml

from support.agent import Agent
from support.screens import APP, Screen, install_axe, widget
from support.simulator import Simulators
from support.standins import StandIns
from support.xcode_project import XcodeProject, git

FROZEN_ROOT = "/recorded/at/the/release"
SECRET = "sesame-4821"
_FROZEN_UDID = "00000000-0000-4000-8000-000000000001"
_FROZEN_TIME = 1_700_000_000  # long past on any clock, so nobody waits for a late crash report
_FROZEN_COMMIT = "c0ffee0123456789c0ffee0123456789c0ffee01"
# These hold nothing lasting, or, for the last two, a stand-in's build.
_NOT_FROZEN = ("activity", "locks", "sockets", "turns", "derived-data", "symbols")
# Sentences may be reworded in any release, and ages change by themselves.
_NOT_COMPARED = {"summary", "message", "hint", "detail", "warnings", "reason", "reasons", "note"}
_NOT_COMPARED |= {"meaning", "age_s", "quiet_s", "uptime_s"}

_SHOP = """#!/bin/sh
echo "ready with $API_TOKEN"
while :; do
    if [ -f order ]; then cat order; rm order; fi
    sleep 0.05
done
"""
_ORDER = (
    """echo 'order {"total": 12}' > next; mv next order; while [ -f order ]; do sleep 0.05; done"""
)
_CART = "#!/bin/sh\necho 'Cart.swift:7: Fatal error: Index out of range'; kill -SEGV $$\n"


class Stage:
    """Two projects and a simulator: `shop` runs on the host, and `weather` is built by Xcode."""

    def __init__(self, root, setenv):
        self.root, self.store = root, root / "store"
        setenv("DEVICE_DEBUGGER_HOME", str(self.store))
        self.agents = {name: Agent(root / name) for name in ("shop", "weather")}
        for agent in self.agents.values():
            agent.project.mkdir(parents=True)
            agent.configure(settle_s=0.2)
        for name, script in {"shop.sh": _SHOP, "cart.sh": _CART}.items():
            (root / "shop" / name).write_text(script)
            (root / "shop" / name).chmod(0o755)
        self.stand_ins = StandIns(root / "standins", setenv)
        self.simulators = Simulators(self.stand_ins)
        self.simulator = self.simulators.add()
        install_axe(self.stand_ins)
        self.xcode = XcodeProject(root / "weather", self.stand_ins, APP)
        self.screen = Screen(self.agents["weather"], self.simulator, "axe")
        self.screen.show(
            widget("text_field", "City", 140, id="city"),
            widget("button", "Save", 200, id="save", on_tap={"say": "saved Oslo"}),
            widget("button", "Break", 260, on_tap={"say": "crash"}),
        )
        commit = git(root / "weather", "rev-parse", "HEAD").strip()
        self._own = _variable_texts(str(root), self.simulator.udid, commit)
        self._frozen = _variable_texts(FROZEN_ROOT, _FROZEN_UDID, _FROZEN_COMMIT)

    def frozen_text(self, text):
        return _translated(text, self._own, self._frozen)

    def own_text(self, text):
        return _translated(text, self._frozen, self._own)

    def freeze(self, folder):
        # A log's index counts bytes, so a path in a log can only give way to one as long.
        assert len(str(self.root)) == len(FROZEN_ROOT)
        now = int(time.time())

        def translate(text):
            return _backdated(self.frozen_text(text), now)

        _copy_store(self.store, folder, translate, with_logs=True)
        for index in folder.rglob("output.index"):
            data = bytearray(index.read_bytes())
            for place in range(32 + 16, len(data), 32):  # each batch's time; see docs/store.md
                (when,) = struct.unpack_from("<d", data, place)
                struct.pack_into("<d", data, place, when - now + _FROZEN_TIME)
            index.write_bytes(data)

    def thaw(self, folder):
        _copy_store(folder, self.store, self.own_text, with_logs=False)
        # `changes` can name this file only by reading the frozen build record.
        self.xcode.write("Weather/Forecast.swift", "# new since the build\n")

    def answer(self, project, call):
        """Make a recorded call. Returns what must not change in its reply and in a saved flow."""
        agent, parameters = self.agents[project], json.loads(self.own_text(json.dumps(call)))
        reply = agent(parameters.pop("operation"), **parameters)
        if call["operation"] == "restart":  # the rest is about the new launch
            reply = {key: reply.get(key) for key in ("ok", "goal", "verdict", "checks")}
            reply["checks"] = [[one["expect"], one["status"]] for one in reply["checks"] or []]
        elif call["operation"] == "save_flow" and reply["ok"]:
            reply["flow"] = yaml.safe_load((agent.project / call["path"]).read_text())
        return _without_prose(json.loads(self.frozen_text(json.dumps(reply))))

    def close(self):
        for agent in self.agents.values():
            agent("terminate")
            agent("stop")
        self.simulators.end_apps()


def _without_prose(value):
    if isinstance(value, dict):
        return {k: _without_prose(v) for k, v in value.items() if k not in _NOT_COMPARED}
    return [_without_prose(item) for item in value] if isinstance(value, list) else value


def _use_the_shop(agent):
    """Fill the store on the host. Returns the calls that read it back."""
    crashed = agent("verify", goal="The cart opens", program="./cart.sh", ready="up")
    launch = {"program": "./shop.sh", "env": {"API_TOKEN": SECRET}, "ready": "ready"}
    expect = [{"log": "order", "count": 1}, {"no_log": "refused"}]
    passed = agent.ok("verify", goal="An order is taken", command=_ORDER, expect=expect, **launch)
    failed = agent("run", goal="A refund is made", command="seq 3000", expect=[{"log": "refund"}])
    agent.ok("stop", keep_app=False)
    return [
        *_reads_of(crashed, passed),
        {"operation": "crashes", "capture": crashed["capture"]},
        {"operation": "details", "id": failed["details"], "limit": 3},
        {"operation": "report", "id": failed["run"], "path": "refund.md"},
    ]


def _use_the_weather_app(stage):
    """Fill the store on a simulator. Returns the calls that read it back."""
    agent, brisk = stage.agents["weather"], {"settle_s": 0.2}
    launch = {"target": stage.simulator.udid, "scheme": "Weather", "ready": "ready"}
    crashed = agent("verify", steps=[{"operation": "tap", "selector": "Break"}], **launch)
    steps = [
        {"operation": "type_text", "selector": "city", "text": "Oslo", **brisk},
        {"operation": "tap", "selector": {"label_contains": "Sav"}, **brisk},
        {"operation": "wait", "match": "saved", "since": 0},
    ]
    expect = [{"log": "saved Oslo"}, {"visible": "save"}, {"not_visible": "Error"}]
    passed = agent.ok("verify", goal="A city is saved", steps=steps, expect=expect, **launch)
    agent.ok("tap", selector="save", **brisk)
    agent.ok("stop", keep_app=False)
    return [{"operation": "changes", "scheme": "Weather"}, *_reads_of(crashed, passed)]


def _reads_of(*verdicts):
    for reply in verdicts:
        yield {"operation": "logs", "capture": reply["capture"], "since": 0}
        yield {"operation": "status", "capture": reply["capture"]}
        yield {"operation": "report", "id": reply["run"], "path": f"{reply['run']}.md"}


def save_store(folder, setenv):
    """Use the product, freeze its store, and record what it replies once that is moved."""
    temporary = Path("/tmp").resolve()
    padding = "r" * (len(FROZEN_ROOT) - len(f"{temporary}/") - 8)  # tempfile adds eight characters
    with (
        tempfile.TemporaryDirectory(prefix=padding, dir=temporary) as root,
        contextlib.closing(Stage(Path(root), setenv)) as stage,
    ):
        reads = {
            "shop": _use_the_shop(stage.agents["shop"]),
            "weather": _use_the_weather_app(stage),
        }
        stage.freeze(folder / "store")
    last = [
        {"operation": "report", "path": "latest.md"},
        {"operation": "save_flow", "path": "saved.flow.yaml"},
        {"operation": "restart"},
    ]
    with (
        tempfile.TemporaryDirectory(dir=temporary) as root,
        contextlib.closing(Stage(Path(root), setenv)) as stage,
    ):
        stage.thaw(folder / "store")
        lines = [
            json.dumps({"project": project, "call": call, "reply": stage.answer(project, call)})
            for project, calls in reads.items()
            for call in [*calls, *last]
        ]
    (folder / "replies.jsonl").write_text("\n".join(lines) + "\n")


def _hash(text):
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _variable_texts(root, udid, commit):
    """All that differs between one stage and another, longest forms first."""
    weather = f"{root}/weather"
    container = f"{weather}/Weather.xcodeproj"
    derived_data = f"{root}/store/derived-data/x{_hash(weather)}"
    hashed = [f"{root}/shop", weather, container, f"{derived_data} iOS Simulator", udid]
    hashes = [_hash(text) for text in hashed]
    short = [text[:8] for text in hashes]
    return [root, root.replace("/", "|"), udid, commit, commit[:12], *hashes, *short]


def _translated(text, olds, news):
    table = dict(zip(olds, news, strict=True))
    return re.sub("|".join(map(re.escape, olds)), lambda found: table[found[0]], text)


def _backdated(text, now):
    """Move each Unix time of the last hour, in seconds or a finer unit, to `_FROZEN_TIME`."""

    def moved(found):
        age = now - int(found[0])
        return str(_FROZEN_TIME - age) if abs(age) < 3600 else found[0]

    return re.sub(r"(?<![\w.])\d{10}", moved, text)


def _restamped(line):
    record = json.loads(line)
    body = {key: value for key, value in record.items() if key not in ("format", "checksum")}
    return json.dumps(record | {"checksum": zlib.crc32(json.dumps(body).encode())})


def _copy_store(source, destination, translate, with_logs):
    for file in source.rglob("*"):
        name = file.relative_to(source)
        if not file.is_file() or name.parts[0] in _NOT_FROZEN:
            continue
        data = file.read_bytes()
        if file.suffix in (".json", ".jsonl"):
            ending = "\n" * (file.suffix == ".jsonl")
            lines = translate(data.decode()).splitlines()
            data = "".join(_restamped(line) + ending for line in lines).encode()
        elif file.suffix == ".log" and with_logs:
            data = translate(data.decode()).encode()
        copy = destination / translate(str(name))
        copy.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        copy.write_bytes(data)
