import pytest

from support import standins
from support.agent import is_alive
from support.fakephone.ports import serve_ports
from support.screens import Screen
from support.standins.wda import Runner
from support.xcode_phone import xcode_phone  # noqa: F401 (a fixture)


@pytest.fixture
def on_phone(agent, usbmuxd, stand_ins):
    """The screen of a phone whose runner something else started, and start_wda has joined."""
    phone = usbmuxd.add_phone("18.5")
    screen = Screen(agent, phone, "wda")
    screen.runner = Runner(phone.udid, "18.5", is_simulator=False)
    serve_ports(phone, lambda port: port == 8100 and screen.runner.server_port)
    agent.configure(target=phone.udid)
    screen.started = agent.ok("start_wda")
    yield screen
    screen.runner.close()


@pytest.fixture
def bare_phone(agent, usbmuxd, xcode_phone):  # noqa: F811
    """A phone on Xcode and on the cable. Its port opens once a runner process has started."""
    phone = usbmuxd.add_phone("18.5")
    agent.configure(target=phone.udid)

    def local_port(port):
        with standins.state("wda") as saved:
            return saved and is_alive(saved["pid"]) and saved["ports"].get(str(port))

    serve_ports(phone, local_port)
    return phone
