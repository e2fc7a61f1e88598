"""The fake usbmuxd as a fixture, and the environment that holds the real library."""

import io
import json
import os
import random
from pathlib import Path

import pytest
from PIL import Image

from amplifier_module_tool_device_debugger.core.store import short_hash
from support.agent import ROOT, is_alive, store_root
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


def worker_pids():
    """The live workers of this test's store."""
    records = [*store_root().glob("sockets/w*.json")]
    records += Path(f"/tmp/device-debugger-{os.getuid()}").glob(
        f"{short_hash(str(store_root()))}-w*.json"
    )
    pids = (json.loads(file.read_text())["process"]["pid"] for file in records)
    return list(filter(is_alive, pids))


def png(width=390, height=844):
    """Noise, so that it takes many fragments and segments to send."""
    file = io.BytesIO()
    Image.frombytes("L", (width, height), random.Random(1).randbytes(width * height)).save(
        file, "PNG"
    )
    return file.getvalue()
