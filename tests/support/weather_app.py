"""What examples/weather does, as an app of the stand-in simulator.

The conversion is read from the Swift that was built, so editing it changes what the app shows.
"""

import ctypes
import os
import re
import sys
import time
from pathlib import Path

from support.app_runtime import os_log
from support.standins import screen as screens


class Weather:
    def __init__(self, sources):
        formula = re.search(r"var fahrenheit: Int \{\s*return (.+?)(//|\n)", sources["City.swift"])
        self.formula = formula[1].replace("/", "//")  # as Swift divides an Int
        self.cities, self.in_fahrenheit, self.is_adding, self.name = {"Oslo": 20}, False, False, ""
        library = Path(sys.argv[0]).with_name("Weather.debug.dylib")  # of a build with coverage
        self.counters = ctypes.CDLL(str(library)) if library.exists() else None

    def enter(self, function):
        if self.counters:
            self.counters[function]()

    def caption(self, name):
        self.enter("caption")
        celsius = self.cities[name]
        if self.in_fahrenheit:
            self.enter("fahrenheit")
            return f"{name}: {eval(self.formula, {'celsius': celsius})} F"
        return f"{name}: {celsius} C"

    def handle(self, event):
        if event == "unit":
            self.enter("switchUnit")
            self.in_fahrenheit = not self.in_fahrenheit
            for name in self.cities:
                _log(f"showing {self.caption(name)}")
        elif event == "add":
            self.is_adding = True
        elif event == "save":
            self.enter("save")
            self.cities[self.name] = 15
            _log(f"added {self.name}")
            self.name, self.is_adding = "", False
        else:
            self.name = event.removeprefix("typed ")

    def draw(self):
        self.enter("body")
        page = [{"type": "text", "label": self.caption(n), "id": f"city-{n}"} for n in self.cities]
        page.append(_button("Show Celsius" if self.in_fahrenheit else "Show Fahrenheit", "unit"))
        if self.is_adding:
            field = {"type": "text_field", "label": "Search", "id": "search", "value": self.name}
            page += [field | {"placeholder": "Search", "says_its_value": True}]
        page.append(_button("Save", "save") if self.is_adding else _button("Add city", "add"))
        for row, widget in enumerate(page):
            widget["frame"] = [16, 78 + 58 * row, 370, 34]
        with screens.opened(os.environ["SIMULATOR_UDID"]) as screen:
            screen.update(app="Weather", pages={"main": page}, page="main", focus=None)


def _button(label, identifier):
    return {"type": "button", "label": label, "id": identifier, "on_tap": {"say": identifier}}


def _log(message):
    os_log(message, subsystem="com.example.weather", category="cities")


def main(sources):
    app, file = Weather(sources), Path.home() / "tmp/say"
    app.draw()
    for _ in range(15_000):
        if file.exists():
            app.handle(event := file.read_text())
            file.unlink()  # the driver holds the screen until now
            if not event.startswith("typed "):
                app.draw()
        time.sleep(0.02)
