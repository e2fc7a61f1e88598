"""The worker: how it is provided, and what happens when it or the phone stops answering."""

import json
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from amplifier_module_tool_device_debugger.tools.phone import PhoneFault
from amplifier_module_tool_device_debugger.tools.pymobiledevice import script
from amplifier_module_tool_device_debugger.tools.pymobiledevice.worker import faults
from support.agent import ROOT, eventually, is_alive
from support.fakephone.fixtures import LIBRARY_PYTHON, worker_pids

MOUNTER = "com.apple.mobile.mobile_image_mounter"


def test_the_version_is_pinned_alike_everywhere():
    pins = [
        re.search(r"pymobiledevice3==([\d.]+)", file.read_text())[1]
        for file in (Path(script.__file__), ROOT / "constraints-phones.txt")
    ]
    assert pins == [script.VERSION] * 2


def test_one_worker_serves_all_and_a_dead_or_stuck_one_is_replaced(agent, cold_phone):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: agent.ok("device_info"), range(3)))
    assert len(agent.ok("status")["jobs"]) == 1
    (first,) = worker_pids()

    cold_phone.stalls.add(MOUNTER)
    assert "unlock" in agent.fails("timeout", "device_info", timeout_s=1)["error"]["hint"]
    assert worker_pids() == [first]
    cold_phone.stalls.clear()

    os.kill(first, signal.SIGSTOP)
    assert "stopped answering" in agent.fails("tool_failed", "device_info", timeout_s=1)["summary"]
    agent.ok("device_info")
    (second,) = worker_pids()

    os.kill(second, signal.SIGKILL)
    eventually(lambda: not psutil.pid_exists(second))
    assert agent.ok("apps")
    assert not is_alive(first) and worker_pids() not in ([], [second])


def test_uv_runs_the_script_and_a_slow_first_start_goes_on(
    agent, cold_phone, tmp_path, monkeypatch
):
    uv, gate = tmp_path / "bin/uv", tmp_path / "downloaded"
    uv.parent.mkdir()
    uv.write_text(
        f'#!/bin/sh\n[ "$1 $2" = "run --script" ] || exit 2\nshift 2\n'
        f"until [ -e '{gate}' ]; do sleep 0.05; done\n'{LIBRARY_PYTHON}' \"$@\"\n"
    )
    uv.chmod(0o755)
    monkeypatch.setenv("PATH", f"{uv.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("DEVICE_DEBUGGER_PHONE_PYTHON")

    def is_left_starting():
        return "still starting" in agent.fails("timeout", "device_info", timeout_s=1.5)["summary"]

    eventually(is_left_starting)
    starting = worker_pids()
    gate.touch()

    assert agent.ok("device_info")["routes"] == ["usbmux"] and worker_pids() == starting


def test_an_interpreter_without_the_library_is_named(agent, usbmuxd, monkeypatch):
    usbmuxd.add_phone()
    monkeypatch.setenv("DEVICE_DEBUGGER_PHONE_PYTHON", sys.executable)
    error = agent.fails("missing_tool", "device_info")["error"]
    assert "no pymobiledevice3" in error["message"] and script.VERSION in error["hint"]

    monkeypatch.setenv("DEVICE_DEBUGGER_PHONE_PYTHON", "/no/such/python")
    assert "/no/such/python" in agent.fails("missing_tool", "device_info")["summary"]


def test_every_library_error_in_the_table_exists_and_has_a_remedy(phone_library):
    code = (
        "import asyncio, builtins, json, requests, developer_disk_image.exceptions as images\n"
        "from pymobiledevice3 import exceptions, dtx\n"
        "from pymobiledevice3.dtx import service\n"
        "homes = (builtins, asyncio, requests, images, exceptions, dtx, service)\n"
        "print(json.dumps([name for home in homes for name in dir(home)]))"
    )
    known = json.loads(subprocess.check_output([LIBRARY_PYTHON, "-c", code]))
    table = faults.CAUSES | faults.CAUSES_WITH_DETAIL

    assert set(table) <= set(known)
    assert all(PhoneFault(cause).hint for cause in table.values())


def test_a_failed_download_is_not_blamed_on_the_phone():
    of_requests = type("ConnectionError", (type("RequestException", (OSError,), {}),), {})

    assert faults.as_fault(of_requests("no route")).cause == "image_unavailable"
    assert faults.as_fault(ConnectionResetError()).cause == "dropped"
