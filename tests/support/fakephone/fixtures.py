"""The fake usbmuxd as a fixture, and the environment that holds the real library."""

import os

import pytest

from support.agent import ROOT
from support.fakephone.mux import FakeUsbmuxd

LIBRARY_PYTHON = ROOT / ".venv-phones/bin/python"


@pytest.fixture
def usbmuxd(monkeypatch):
    """Enough for listing phones. Anything more needs `phone_library` too."""
    mux = FakeUsbmuxd()
    monkeypatch.setenv("USBMUXD_SOCKET_ADDRESS", mux.address)
    # So that no test can have uv download anything.
    monkeypatch.setenv("DEVICE_DEBUGGER_PHONE_PYTHON", str(LIBRARY_PYTHON))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    yield mux
    mux.close()


@pytest.fixture
def phone_library():
    if not (LIBRARY_PYTHON.parents[1] / ".ready").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run `make phone-library` first")
