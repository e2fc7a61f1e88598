"""The guard can fail: each kind of break is reported, and additions are not."""

import copy
import json

import pytest

from support import releases
from support.releases import interface
from support.releases.rules import input_breaks, name_breaks, reply_breaks, value_breaks
from support.releases.store import Stage

RELEASE = releases.FOLDER / "0.1.0"
TEXT, NUMBER = {"type": "string"}, {"type": "number"}


@pytest.fixture(scope="module")
def schemas():
    return interface.load_schemas(RELEASE)


def breaks_after(change, schemas, subject):
    new = copy.deepcopy(schemas[subject])
    change(new)
    rule = input_breaks if subject.endswith(" takes") else reply_breaks
    return "\n".join(rule(schemas[subject], new, subject))


def rename(definition, field):
    def change(schema):
        fields = schema["$defs"][definition]["properties"]
        fields["renamed"] = fields.pop(field)

    return change


def alter(field, **keywords):
    return lambda schema: schema["properties"][field].update(keywords)


@pytest.mark.parametrize(
    ("subject", "change", "expected"),
    [
        ("verify takes", rename("Expectation", "not_visible"), "expect[].not_visible is gone"),
        ("tap takes", rename("Selector", "label_contains"), "selector.label_contains is gone"),
        ("verify replies", rename("Check", "nearest"), "checks[].nearest is gone"),
        ("verify replies", alter("duration_s", type="string"), "duration_s can now be string"),
        ("verify takes", alter("keep_app", default=False), "keep_app defaulted to True"),
        ("run takes", lambda schema: schema.update(required=["goal"]), "goal is now required"),
        ("run takes", alter("steps", maxItems=10), "steps has a stricter maxItems"),
        ("run takes", alter("goal", enum=["one"]), "goal now takes only some values"),
        ("run replies", lambda schema: schema.update(required=[]), "summary can now be missing"),
    ],
)
def test_a_broken_schema_is_reported(schemas, subject, change, expected):
    assert expected in breaks_after(change, schemas, subject)


@pytest.mark.parametrize(
    ("part", "subject", "name"),
    [
        ("command_line", "find", "1:SELECTOR"),
        ("pytest", "options", "--flow-target:append:default=None"),
    ],
)
def test_a_lost_name_is_reported(part, subject, name):
    old = interface.load_names(RELEASE, part)
    renamed = [f"new-{one}" if one == name else one for one in old[subject]]
    assert name_breaks(old, old | {subject: renamed}) == [f"{subject}: {name} is gone"]
    assert not name_breaks(old, old | {subject: [*old[subject], "--new"], "new": ["--new"]})


def test_a_reader_that_disagrees_with_the_restart_memory_is_reported(tmp_path, monkeypatch):
    stage = Stage(tmp_path.resolve(), monkeypatch.setenv)
    own_text = stage.own_text
    stage.own_text = lambda text: own_text(text).replace('"parameters"', '"arguments"')
    stage.thaw(RELEASE / "store")
    exchanges = map(json.loads, (RELEASE / "replies.jsonl").read_text().splitlines())
    restart = next(one for one in exchanges if one["call"] == {"operation": "restart"})
    with pytest.raises(AssertionError):  # from an internal error, or from another reply
        reply = stage.answer(restart["project"], restart["call"])
        assert not value_breaks(restart["reply"], reply, "restart")


def as_a_union(schema):
    """Split the one expectation class into a type for each kind, and add a kind."""
    fields = schema["$defs"].pop("Expectation")["properties"] | {"output": TEXT}
    kinds = [["log", "count", "schema"], ["no_log"], ["visible"], ["not_visible"], ["output"]]
    members = [
        {"type": "object", "properties": {n: fields[n] for n in names}, "required": names[:1]}
        for names in kinds
    ]
    schema["properties"]["expect"]["items"] = {"oneOf": members}
    return members


@pytest.mark.parametrize(
    "change",
    [
        as_a_union,
        lambda schema: schema["properties"].update(repeat=NUMBER),
        alter("goal", title="Aim", description="Other words."),
        alter("goal", type=["string", "number"]),
        alter("steps", maxItems=1000),
    ],
)
def test_an_addition_passes(schemas, change):
    assert not breaks_after(change, schemas, "run takes")


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda members: members.pop(3), "not_visible is gone"),
        (lambda members: members[0]["properties"].pop("count"), "count is gone"),
        (lambda members: members[1]["properties"].update(no_log=NUMBER), "no longer be string"),
        (lambda members: members[1]["required"].append("source"), "source is now required"),
        (lambda members: members[0]["required"].append("count"), "count is now required"),
    ],
)
def test_a_break_inside_a_union_is_reported(schemas, change, expected):
    assert expected in breaks_after(lambda new: change(as_a_union(new)), schemas, "run takes")


def test_a_recorded_reply_may_only_gain_fields():
    old = {"ok": True, "lines": [[1, "up"]]}
    assert not value_breaks(old, old | {"more": False}, "logs")
    assert value_breaks(old, {"ok": 1, "lines": [[1, "down"]]}, "logs") == [
        "logs.ok was True, and is 1",
        "logs.lines[0][1] was 'up', and is 'down'",
    ]
    assert value_breaks(old, {"ok": True}, "logs") == ["logs.lines is gone"]
