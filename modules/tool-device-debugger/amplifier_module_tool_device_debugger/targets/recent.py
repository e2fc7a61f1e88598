"""The simulator or phone that a project used last."""

from pathlib import Path

from ..core.call import Call
from ..core.files import read_record, write_record
from .target import Target

_FORMAT = 1


def last_used(call: Call) -> str | None:
    record = read_record(_file(call), _FORMAT)
    return record.get("id") if record else None


def remember_use(call: Call, target: Target) -> None:
    if not target.traits.is_this_machine:
        write_record(_file(call), _FORMAT, {"id": target.id})


def _file(call: Call) -> Path:
    return call.store.project_folder(call.project.root) / "last_target.json"
