"""Keeping the values of an app's `env` out of replies when the app prints them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Self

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

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls((read_record(folder / _FILE, _VERSION) or {}).get("env"))
