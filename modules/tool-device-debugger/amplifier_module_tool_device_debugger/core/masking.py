"""Keeping the values of an app's `env` out of replies when the app prints them."""

import re
from collections.abc import Mapping
from pathlib import Path

from .errors import DebuggerError
from .files import read_record, write_record

_FILE = "masks.json"
_VERSION = 1
_SECRET_NAME = re.compile("TOKEN|SECRET|PASS|KEY|CREDENTIAL|AUTH|PIN", re.IGNORECASE)
# Shorter values, such as 1 or 8080, are all over any log and say nothing.
_MIN_CHARS = 6
_MIN_SECRET_CHARS = 3


class Mask:
    def __init__(self, env: Mapping[str, str] | None = None) -> None:
        self.env = dict(env or {})
        self._names = {
            part: name
            for name, value in self.env.items()
            for part in map(str.strip, value.splitlines())
            if len(part) >= (_MIN_SECRET_CHARS if _SECRET_NAME.search(name) else _MIN_CHARS)
        }
        longest_first = sorted(self._names, key=len, reverse=True)
        self._values = re.compile("|".join(map(re.escape, longest_first)))

    def __call__(self, text: str) -> str:
        if not self._names:
            return text
        return self._values.sub(lambda found: f"<env:{self._names[found[0]]}>", text)

    def save(self, folder: Path) -> None:
        if self._names:
            write_record(folder / _FILE, _VERSION, {"env": self.env})

    @staticmethod
    def load(folder: Path) -> "Mask":
        if record := read_record(folder / _FILE, _VERSION):
            return Mask(record["env"]) if "env" in record else LostMask()
        return LostMask() if (folder / _FILE).exists() else Mask()


class LostMask(Mask):
    """What to hide is no longer known, so everything is."""

    def __call__(self, text: str) -> str:
        return text and f"<withheld: {_FILE} is damaged>"

    def save(self, folder: Path) -> None:
        write_record(folder / _FILE, _VERSION, {"is_lost": True})


def mask_for_reading(folder: Path) -> Mask:
    """For a call that shows nothing but lines, and so has no use for a mask that hides them all."""
    if isinstance(mask := Mask.load(folder), LostMask):
        raise DebuggerError(
            "denied",
            f"The lines of {folder.name} are withheld: {_FILE}, which lists the env values to "
            "hide in them, is damaged.",
            f"Launch again for a new log. This one, secrets and all, stays in {folder}.",
        )
    return mask
