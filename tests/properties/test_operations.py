"""Odd values for every parameter of every operation in the registry.

Any value goes to validation, which runs nothing. A call that is really made takes generated text
only in the parameters named in `WORDS` and `FILES`, so a new one is left out until it is listed.
"""

import json
from typing import Literal, get_args, get_origin

import pytest

from amplifier_module_tool_device_debugger.core.errors import DebuggerError
from amplifier_module_tool_device_debugger.core.models import reply_size, shapes_of
from amplifier_module_tool_device_debugger.operations.dispatch import dispatch, parse_call
from amplifier_module_tool_device_debugger.operations.registry import operations
from support.agent import python
from support.damage import ODD_TEXTS, ODD_VALUES, ROUNDS, places, replaced, seeded
from support.pictures import cart, painted, save_tree
from support.screens import screen, widget  # noqa: F401 (a fixture)

# Only ever matched, shown, stored, or given to a stand-in.
WORDS = {"topic", "query", "goal", "match", "ready", "grep", "capture", "job", "id", "target"}
WORDS |= {"name", "process", "bundle_id", "text", "key", "button", "selector", "within", "expect"}
WORDS |= {"ignore", "payload", "status_bar", "what", "device_type", "runtime", "scheme"}
FILES = {"path", "baseline", "tree", "image", "symbols", "local_path", "app_path", "project"}
NEVER = {"pid", "unsafe", "debug", "timeout_s"}
APP = python("import time; print('ready', flush=True); time.sleep(600)")
NESTED = {
    "selector": {"label": "Pay", "index": 0, "within": {"type": "application"}},
    "expect": [{"log": "ready", "count": 1, "schema": {"type": "object"}}, {"visible": "Pay"}],
    "ignore": [{"frame_points": {"x": 1, "y": 1, "w": 9, "h": 9}}, "Pay"],
    "payload": {"aps": {"alert": "Rain"}},
    "status_bar": {"time": "9:41", "wifi_bars": 3},
    "steps": [{"operation": "logs", "tail": 1}],
    "env": {"CITY": "Oslo"},
}


def choices_of(annotation):
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for inner in get_args(annotation) for choice in choices_of(inner)]


def values_for(name, field):
    usual = NESTED.get(name)
    inside = [replaced(usual, path, odd) for path in places(usual) for odd in ODD_VALUES]
    return [*ODD_VALUES, *choices_of(field.annotation), *inside]


def is_accepted(call):
    try:
        parse_call(call)
    except DebuggerError as error:
        assert error.code in ("invalid_input", "too_large") and error.hint
        return False
    return True


def test_validation_takes_or_refuses_any_value():
    tried = set()
    for operation in operations().values():
        for name, field in operation.input.model_fields.items():
            if (kind := (name, repr(field))) not in tried:
                tried.add(kind)
                for value in values_for(name, field):
                    is_accepted({"operation": operation.name, **operation.example, name: value})
    assert len(tried) > 100


@pytest.mark.parametrize("place", ["call", "operation", "name", "inner name"])
def test_a_refusal_fits_whatever_it_quotes(agent, place):
    for odd in ODD_VALUES if place in ("call", "operation") else ODD_TEXTS:
        call = {
            "call": odd,
            "operation": {"operation": odd, "max_bytes": 500},
            "name": {"operation": "help", str(odd): 1, "max_bytes": 500},
            "inner name": {"operation": "find", "selector": {str(odd): 1}, "max_bytes": 500},
        }[place]
        reply = dispatch(call, agent.caller)
        assert reply["error"]["code"] == "invalid_input"
        assert reply_size(reply) <= (8000 if place == "call" else 500), reply
        json.dumps(reply, ensure_ascii=False).encode()


def harmless_values(name, field, folder):
    if name in FILES:
        return [f"{folder}/{text}" for text in ODD_TEXTS]
    if name == "settle_s":  # it is waited out, whatever timeout_s is
        return [min(v, 1) if type(v) in (int, float) else v for v in values_for(name, field)]
    is_plain = shapes_of(field.annotation) <= {int, float, bool} or choices_of(field.annotation)
    if name in WORDS or (is_plain and name not in NEVER):
        return values_for(name, field)
    return []


def usual_call(operation, project):
    """Its example, with our own program and files in place of whatever that names."""
    fields = operation.input.model_fields
    call = {
        name: f"{project}/{value.rpartition('/')[2]}" if name in FILES else value
        for name, value in operation.example.items()
        if name in WORDS | FILES
        or fields[name].is_required()
        or choices_of(fields[name].annotation)
    }
    call.pop("target", None)
    call |= {name: 0 for name in ("settle_s", "wait_s") if name in fields}
    return call | {
        "launch": APP,
        "verify": APP | {"expect": [{"log": "ready"}]},
        "run": {"steps": NESTED["steps"], "expect": [{"no_log": "error"}]},
        "visual_diff": {"baseline": "cart.png", "path": "cart.png", "tree": "cart.json"},
        "open_url": {"url": "weather:today"},
        "add_media": {"paths": ["cart.png"]},
        **{name: {"path": "cart.json"} for name in ("ui_dump", "find", "audit")},
    }.get(operation.name, {})


def odd_calls(operation, project, count, /, **fixed):
    """Calls that pass validation, so that they reach the operation itself."""
    chance = seeded(operation.name)
    usual = usual_call(operation, project) | fixed
    fields = operation.input.model_fields
    pools = {name: harmless_values(name, fields[name], project) for name in fields.keys() - fixed}
    names = sorted(name for name in pools if pools[name] and name != "max_bytes")
    for _ in range(count):
        call = usual | {"max_bytes": chance.choice([500, 500, 1000, 8000])}
        for name in chance.sample(names, min(len(names), chance.choice([1, 1, 2]))):
            tries = ({**call, name: chance.choice(pools[name])} for _ in range(20))
            call = next((c for c in tries if is_accepted({"operation": operation.name, **c})), call)
        yield call


def check(agent, operation, call):
    reply = agent(operation.name, **call)  # which fails on `internal`
    assert reply_size(reply) <= call["max_bytes"], (call, reply)
    json.dumps(reply, ensure_ascii=False, allow_nan=False).encode()


@pytest.fixture
def saved_screen(project):
    save_tree(project / "cart.json", cart())
    painted(cart()).save(project / "cart.png")


@pytest.mark.parametrize("group", sorted({op.group for op in operations().values()}))
def test_odd_calls_on_this_machine(agent, project, saved_screen, group):
    if group in ("loop", "crashes", "flows"):
        agent.ok("launch", **APP, ready="ready")
    for operation in (op for op in operations().values() if op.group == group):
        is_slow = "program" in operation.input.model_fields or operation.name == "wait"
        for call in odd_calls(operation, project, (2 if is_slow else 10) * ROUNDS, timeout_s=0.5):
            check(agent, operation, call)


def test_odd_calls_on_a_simulator(agent, project, saved_screen, screen):  # noqa: F811
    """Each call starts several stand-ins, so one round takes only a few of the operations."""
    screen.show(widget("button", "Pay"), widget("text_field", "Email", 300, id="email"))
    screen.launch()
    able = [
        op for op in operations().values() if op.needs and op.group not in ("simulators", "runner")
    ]
    for operation in seeded("simulator").sample(able, min(len(able), 5 * ROUNDS)):
        fixed = {"timeout_s": 3, "target": screen.simulator.udid, "project": None}
        for call in odd_calls(operation, project, 1 + ROUNDS // 8, **fixed):
            check(agent, operation, call)
