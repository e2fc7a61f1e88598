"""The command line that runs one of our functions in a process of its own."""

import sys
from collections.abc import Callable
from pathlib import Path

_PACKAGE_PARENT = str(Path(__file__).parents[3])


def main_argv(main: Callable[[], object], *arguments: str | Path) -> list[str | Path]:
    # Amplifier may have found the package through sys.path alone, which a child does not inherit.
    boot = (
        "import gc, sys; sys.argv[1] in sys.path or sys.path.insert(0, sys.argv[1]); "
        # Importing makes no garbage, so collecting would only delay the start.
        f"gc.disable(); from {main.__module__} import {main.__name__} as main; "
        "gc.freeze(); gc.enable(); main()"
    )
    return [sys.executable, "-P", "-c", boot, _PACKAGE_PARENT, *arguments]
