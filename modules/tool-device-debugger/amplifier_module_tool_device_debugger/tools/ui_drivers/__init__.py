"""The programs that drive a simulator's screen."""

from .axe import Axe
from .idb import Idb
from .program import HidDriver

# Keyed by the value of the ui_driver setting. `auto` takes the first that is installed.
UI_DRIVERS: dict[str, type[HidDriver]] = {"axe": Axe, "idb": Idb}
NO_DRIVER = f"Neither {Axe.name} nor {Idb.name} is installed"
NO_DRIVER_HINT = f"Run: {Axe.install}"
