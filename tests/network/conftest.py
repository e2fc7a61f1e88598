import os

import pytest

from support.needs import need_program
from support.web import PROXY_PYTHON, web_server


@pytest.fixture
def mitmproxy(monkeypatch):
    if not PROXY_PYTHON.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run make libraries")
    monkeypatch.setenv("DEVICE_DEBUGGER_PROXY_PYTHON", str(PROXY_PYTHON))


@pytest.fixture
def server():
    with web_server() as running:
        yield running


@pytest.fixture
def tls_server(tmp_path):
    need_program("openssl")
    with web_server(tmp_path) as running:
        yield running
