"""A reader learns the format that a record was written in, so that it can migrate it."""

import pytest

from amplifier_module_tool_device_debugger.core.errors import DebuggerError
from amplifier_module_tool_device_debugger.core.files import read_record, write_record


def to_format_3(found, record):
    return {"was": found, "seconds": record["ms"] / 1000 if found == 1 else record["s"]}


@pytest.mark.parametrize(
    ("version", "stored", "expected"),
    [
        (1, {"ms": 1500}, {"was": 1, "seconds": 1.5}),
        (2, {"s": 1.5}, {"was": 2, "seconds": 1.5}),
        (3, {"seconds": 1.5}, {"seconds": 1.5}),
    ],
)
def test_only_an_earlier_format_is_migrated(tmp_path, version, stored, expected):
    file = tmp_path / "record.json"
    write_record(file, version, stored)
    written = file.read_bytes()
    assert read_record(file, 3, to_format_3) == expected
    assert file.read_bytes() == written


@pytest.mark.parametrize(("version", "words"), [(1, "has format 1"), (3, "a newer")])
def test_a_format_that_the_reader_does_not_know_is_refused(tmp_path, version, words):
    write_record(tmp_path / "record.json", version, {"ms": 1500})
    with pytest.raises(DebuggerError, match=words) as refusal:
        read_record(tmp_path / "record.json", 2)
    assert refusal.value.code == "unsupported"


@pytest.mark.parametrize("damage", [(b"1500", b"1501"), (b'"format": 1', b'"format": 0')])
def test_a_damaged_record_is_not_migrated(tmp_path, damage):
    file = tmp_path / "record.json"
    write_record(file, 1, {"ms": 1500})
    file.write_bytes(file.read_bytes().replace(*damage))
    assert read_record(file, 3, to_format_3) is None
