import json

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from amplifier_module_tool_device_debugger.flows.document import Document, as_yaml
from amplifier_module_tool_device_debugger.flows.flow import read_flow
from amplifier_module_tool_device_debugger.operations.registry import operations
from support.agent import ROOT

BOMB = "a: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"b{n}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12)
)
FORMS = """\
steps:
  - tap: Sign in
  - tap: {selector: {label: Save, within: toolbar}, count: 2}
  - screenshot
  - {operation: wait_for, selector: Inbox, gone: true}
"""


def read(project, name, **variables):
    return read_flow(Document(project / name, name), operations(), variables)


def validator(name):
    schema = json.loads((ROOT / f"schemas/{name}.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_form_of_step_however_the_file_was_saved(project, flow, encoding):
    steps = read(project, flow(FORMS.replace("\n", "\r\n"), encoding=encoding)).steps
    assert [(step.operation, step.parameters) for step in steps] == [
        ("tap", {"selector": "Sign in"}),
        ("tap", {"selector": {"label": "Save", "within": "toolbar"}, "count": 2}),
        ("screenshot", {}),
        ("wait_for", {"selector": "Inbox", "gone": True}),
    ]


@pytest.mark.parametrize(
    "word", ["no", "No", "on", "true", "False", "007", "1.10", "12:30", "2024-01-02", "1e3", "5"]
)
def test_a_bare_word_that_was_meant_as_text(project, flow, word):
    text = f"steps:\n- tap: {word}\n- type_text:\n    selector:\n      label: {word}\n"
    text += f"    text: {word}\n    submit: no"
    tap, typing = read(project, flow(text)).steps
    assert tap.parameters == {"selector": word}
    assert typing.parameters == {"selector": {"label": word}, "text": word, "submit": False}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("steps:\n\t- tap: A", "line 2: YAML allows no tab"),
        ("steps:\n- tap: A\n- tapp: B", "line 3, step 2: there is no step tapp"),
        ("steps:\n- prune", "line 2, step 1: prune cannot be a step"),
        ("steps:\n- tap:\n    selector: A\n    cont: 2", "line 4, step 1: tap has no cont"),
        ("steps:\n- tap:\n    selector: A\n    count: lots", "line 4, step 1: count"),
        ("steps:\n- tap:\n  selector: A", "line 2, step 1: a step names exactly one"),
        ("steps:\n- tap: A\n  tap: B", "line 3: tap is given twice"),
        ("steps:\n- tap", "line 2, step 1: selector is required"),
        (
            "setup:\n- tap: {selector: A, target: host}\nsteps: []",
            "line 2, setup step 1: tap has no target",
        ),
        ("steps:\n- tap: ${NOBODY_SET}", "line 2, step 1: the variable NOBODY_SET has no value"),
        ("variables:\n  NOBODY_SET:\nlaunch: {}", "line 2: the variable NOBODY_SET has no value"),
        ("launch: {}\nexpect:\n- log: a\n- log: (", "line 4: expect[1].log"),
        ("launch: {}\nexpects: []", "line 2: a flow has no expects"),
        ("launch:\n  programme: x", "line 2: launch has no programme"),
        ("launch: {}\nexpect:\n- log: [Auth] done", "line 3: it is not valid YAML"),
        ("goal: 'open\nlaunch: {}\n", "line 1: it is not valid YAML"),
        ("launch: {}\ngoal: !important", "line 2: !important is a tag"),
        ("launch: {}\ngoal: \x07", "line 2: it holds a control character"),
        ("steps:\n- run:\n    command:", "line 3, step 1: command has no value"),
        ("goal:\xa0x\nsteps: []", "line 1: it has a non-breaking space"),
        ("", "line 1: it is not a flow"),
        ("steps:\n- visual_diff: {baseline: a.png}", "line 2, step 1: a visual_diff without max_"),
        (
            "steps:\n- run: exit 1\n- run: {steps: [{operation: tapp}]}",
            "line 3, step 2: in its steps, Step 1: There is no operation tapp",
        ),
    ],
)
def test_an_error_names_its_file_line_and_step(agent, flow, text, said):
    reply = agent.fails("invalid_input", "run_flow", path=flow(text))
    assert f"a.flow.yaml, {said}" in reply["summary"]
    assert said.startswith(f"line {reply['line']}")


@pytest.mark.parametrize("text", [BOMB, "a: &a [*a]", "a: " + "[" * 600, "#" * 2**21], ids=len)
def test_bombs(agent, flow, text):
    agent.fails("too_large", "run_flow", path=flow(text))


def test_a_newer_format(agent, flow, project):
    read(project, flow('version: "1"\nlaunch: {}'))
    agent.fails("unsupported", "run_flow", path=flow("version: 2\nlaunch: {}\nnovelty: 1"))


def test_a_variable_is_always_plain_text(project, flow, monkeypatch):
    monkeypatch.setenv("B", "from the environment")
    text = "variables: {A: 1, B: 2, C: true}\n"
    text += "steps:\n- tap: ${A} ${B} ${C} $${A}\n- wait: ^${A}\n- run: echo ${A}"
    steps = read(project, flow(text), A="a.(b").steps
    assert [list(step.parameters.values()) for step in steps] == [
        ["a.(b from the environment true ${A}"],
        [r"^a\.\(b"],
        ["echo ${A}"],
    ]


# With an alphabet, hypothesis need not first tabulate all of Unicode, which takes seconds.
AWKWARD = "".join(map(chr, range(161))) + "é\u2028\u2029\u200b\ufeff\ufffe\ue000語😀"


@given(
    st.text(AWKWARD) | st.sampled_from(["no", "null", "1.0", "~", "- a", "a: b", "#", "0x1F", " a"])
)
def test_any_text_is_read_back_as_it_was_saved(tmp_path, text):
    data = {"steps": [{"selector": {"label": text}, "text": text, "args": [text, 1, True]}]}
    (tmp_path / "f").write_text(as_yaml(data), "utf-8")
    assert Document(tmp_path / "f", "f").data == data


def test_the_flow_schema_agrees_with_the_reader():
    schema = validator("flow")
    schema.validate(yaml.safe_load(FORMS))
    schema.validate(yaml.safe_load((ROOT / "examples/shop/coupon.flow.yaml").read_text()))
    for wrong in (
        {"tapp": "A"},
        "tap",
        {"tap": {"selector": "A", "cont": 2}},
        {"operation": "prune"},
    ):
        assert not schema.is_valid({"steps": [wrong]})
    assert not schema.is_valid({"launch": {"programme": "x"}})


def test_the_settings_schema():
    schema = validator("settings")
    schema.validate(json.loads((ROOT / "examples/shop/.device-debugger.json").read_text()))
    schema.validate({"$schema": "x", "settleS": 1, "args": "a b", "environment": {"A": 1}})
    for wrong in ({"settle": 1}, {"push": "loud"}, {"home": "/x"}, {"settle_s": -1}):
        assert not schema.is_valid(wrong)
