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
from support.fakephone.shared_worker import SharedWorker

LIBRARY_PYTHON = ROOT / ".venv-phones/bin/python"


@pytest.fixture(scope="session")
def shared_worker():
    worker = SharedWorker(LIBRARY_PYTHON)
    yield worker
    worker.close()


@pytest.fixture
def usbmuxd(monkeypatch, shared_worker):
    """Enough for listing phones. Anything more needs `warm_worker` or `phone_library` too."""
    mux = FakeUsbmuxd(shared_worker.usbmuxd_address)
    monkeypatch.setenv("USBMUXD_SOCKET_ADDRESS", mux.address)
    # So that no test can have uv download anything.
    monkeypatch.setenv("DEVICE_DEBUGGER_PHONE_PYTHON", str(LIBRARY_PYTHON))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    yield mux
    mux.close()


@pytest.fixture
def phone_library():
    """The test starts workers of its own."""
    if not (LIBRARY_PYTHON.parents[1] / ".ready").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run `make phone-library` first")


@pytest.fixture
def warm_worker(usbmuxd, phone_library, shared_worker):
    """The first phone's worker is up already."""
    link = shared_worker.lend()
    yield shared_worker
    link.unlink()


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
