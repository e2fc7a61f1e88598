"""Whatever is done to a file, its parser gives a well-typed result or one of our own errors."""

import contextlib
import dataclasses
import functools
import types
from typing import Any, Union, get_args, get_origin, get_type_hints

import pytest

from amplifier_module_tool_device_debugger.core.errors import DebuggerError
from support.damage import ROUNDS, damaged, seeded
from support.readers import READERS

hints_of = functools.cache(get_type_hints)


def is_a(value, kind):
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (Union, types.UnionType):
        return any(is_a(value, each) for each in inner)
    if origin is list:
        return isinstance(value, list) and all(is_a(item, inner[0]) for item in value)
    if origin is dict:
        return isinstance(value, dict) and all(is_a(item, inner[1]) for item in value.values())
    if kind is Any or not isinstance(kind, type):
        return True
    return isinstance(value, (int, float) if kind is float else kind) and is_well_typed(value)


def is_well_typed(value):
    """A value of the wrong type gets through a parser unnoticed, and fails far from it."""
    is_record = dataclasses.is_dataclass(value) or hasattr(value, "_fields")
    if isinstance(value, list | tuple) and not is_record:
        return all(map(is_well_typed, value))
    hints = hints_of(type(value)) if is_record else {}
    return all(is_a(getattr(value, name), kind) for name, kind in hints.items())


@pytest.mark.parametrize("name", READERS)
def test_a_sound_specimen_is_read(agent, name):
    for data in READERS[name].sound:
        result = READERS[name](agent, data)
        assert result and is_well_typed(result)
        for reply in result if isinstance(result, list) else []:
            error = reply.get("error", {}) if isinstance(reply, dict) else {}
            assert error.get("code") in (None, "build_failed", "tests_failed"), reply


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_one_is_read_or_refused(agent, name):
    chance, reader = seeded(name), READERS[name]
    for _ in range(40 * ROUNDS):
        data = damaged(chance, chance.choice(reader.sound))
        with contextlib.suppress(DebuggerError):
            assert is_well_typed(reader(agent, data)), data
