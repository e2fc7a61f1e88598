"""A simulator with a stand-in screen and a driver.

`screen` has AXe. A test that takes `any_screen` runs once for each of `DRIVERS`, and once
for WebDriverAgent.
"""

import pytest

from support import standins
from support.standins import screen as screens
from support.standins.wda import Runner

# Prints what the screen tells it to, so that a touch causes real log lines and real crashes.
APP = """
print('ready')
file = Path.home() / 'tmp' / 'say'
for _ in range(60_000):
    if file.exists():
        line = file.read_text()
        print('App.swift:7: Fatal error: boom' if line == 'crash' else line, flush=True)
        file.unlink()
        if line == 'crash':
            os.abort()
    time.sleep(0.005)
"""


def widget(kind, label=None, y=200, **more):
    return {"type": kind, "label": label, "frame": [20, y, 362, 44], **more}


def rows(count, **more):
    return [
        widget("button", f"Row {n}", 120 + 44 * n, scrolls=True, on_tap={"go": "main"}, **more)
        for n in range(count)
    ]


def sign_in_journey(screen, second="text_field"):
    """Show a form with a hardware keyboard, and return steps: two fields and three taps."""
    screen.show(
        widget("text_field", y=150, id="email", placeholder="Email"),
        widget(second, y=210, id="second", placeholder="Team"),
        widget("button", "Sign in", 300, on_tap={"go": "inbox"}),
        inbox=[widget("button", "Orders", on_tap={"go": "orders"})],
        orders=[widget("button", "Latest", on_tap={"go": "order"})],
        order=[widget("text", "Shipped")],
    )
    screen.set(no_keyboard=True, focus=None)
    texts = {"email": "ada@example.com", "second": "Analytical"}
    fills = [{"operation": "type_text", "selector": s, "text": text} for s, text in texts.items()]
    return fills + [{"operation": "tap", "selector": s} for s in ("Sign in", "Orders", "Latest")]


def install_axe(stand_ins, version="1.8.0"):
    stand_ins.install("axe")
    with standins.state("drivers") as drivers:
        drivers["axe"] = version


def install_idb(stand_ins, version="1.5.1", in_cellar=True):
    stand_ins.install("idb", "idb_companion")
    with standins.state("drivers") as drivers:
        drivers["idb"] = version
    if in_cellar:
        link = stand_ins.root / "bin" / "idb_companion"
        keg = stand_ins.root / "Cellar" / "idb-companion" / version / "bin"
        keg.mkdir(parents=True)
        link.symlink_to(link.rename(keg / link.name))


DRIVERS = {"axe": install_axe, "idb": install_idb}


class Screen:
    """`screen("tap", selector="Save")` calls the tool, with waits as short as a stand-in needs."""

    def __init__(self, agent, simulator, driver):
        self.agent, self.simulator, self.driver = agent, simulator, driver

    def show(self, *widgets, **pages):
        """The first page, under a heading, and any others by name."""
        pages = {"main": widgets, **pages}
        self.set(
            page="main",
            pages={
                name: [
                    *page,
                    {"type": "heading", "label": name.title(), "frame": [151, 70, 100, 22]},
                ]
                for name, page in pages.items()
            },
        )

    def set(self, **state):
        with screens.opened(self.simulator.udid) as screen:
            screen.update(state)

    def get(self, key):
        with screens.opened(self.simulator.udid) as screen:
            return screen.get(key)

    def value_of(self, identifier):
        page = self.get("pages")[self.get("page")]
        return next(w.get("value", "") for w in page if w.get("id") == identifier)

    def events(self, kind=None):
        return [event for event in self.get("events") if kind in (None, event[0])]

    def launch(self):
        reply = self.simulator.launch(self.agent, APP)
        assert reply["ok"], reply
        return reply

    def ok(self, operation, **parameters):
        return self.agent.ok(operation, **self._brisk(operation) | parameters)

    def fails(self, code, operation, **parameters):
        return self.agent.fails(code, operation, **self._brisk(operation) | parameters)

    def _brisk(self, operation):
        waits = {"wait_s": 0} if operation in ("tap", "type_text", "alert") else {}
        is_action = waits or operation in ("tap_xy", "swipe", "scroll_to", "key")
        return waits | ({"settle_s": 0} if is_action else {})


@pytest.fixture
def screen(agent, simulator, stand_ins):
    install_axe(stand_ins)
    return Screen(agent, simulator, "axe")


@pytest.fixture(params=[*DRIVERS, "wda"])
def any_screen(request, agent, simulator, stand_ins):
    if request.param == "wda":
        runner = Runner(simulator.udid, "26.5", is_simulator=True)
        request.addfinalizer(runner.close)
        agent.configure(wda_url=runner.url)
    else:
        DRIVERS[request.param](stand_ins)
    return Screen(agent, simulator, request.param)
