"""Every module here is a driver for simulators, and its name is a value of `ui_driver`.

It defines one `HidDriver`, which nothing else has to list.
"""

import functools
import importlib
import pkgutil

from ..hid_driver import HidDriver


@functools.cache
def all_drivers() -> dict[str, type[HidDriver]]:
    """By their modules' names, in order of preference."""
    found = {}
    for entry in pkgutil.iter_modules(__path__):
        module = importlib.import_module(f"{__name__}.{entry.name}")
        for kind in vars(module).values():
            is_own = isinstance(kind, type) and kind.__module__ == module.__name__
            if is_own and issubclass(kind, HidDriver):
                found[entry.name] = kind
    return dict(sorted(found.items(), key=lambda item: item[1].rank))


def none_installed() -> tuple[str, str]:
    """The clause that says so, and the remedy."""
    kinds = list(all_drivers().values())
    names = " nor ".join(kind.name for kind in kinds)
    return f"Neither {names} is installed", f"Run: {kinds[0].install}"
