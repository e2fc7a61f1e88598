"""Each protocol's client, reading what a peer of ours has been told to say."""

import io
import os
from functools import partial
from types import SimpleNamespace
from unittest import mock

from amplifier_module_tool_device_debugger.core.errors import DebuggerError
from amplifier_module_tool_device_debugger.core.scope import Scope
from amplifier_module_tool_device_debugger.remote.connection import read_event
from amplifier_module_tool_device_debugger.targets.device.worker_capture import DeviceLog
from amplifier_module_tool_device_debugger.tools import usb
from amplifier_module_tool_device_debugger.tools.lldb_dap import Adapter
from amplifier_module_tool_device_debugger.tools.pymobiledevice.client import Worker
from amplifier_module_tool_device_debugger.tools.pymobiledevice.supervisor import WorkerPlan
from amplifier_module_tool_device_debugger.tools.wda.client import WdaClient, WdaStatus
from amplifier_module_tool_device_debugger.tools.wda.driver import Wda
from support import wire_specimens as w
from support.agent import eventually
from support.peers import http_peer, socket_peer


def each_of(*asks):
    """What each returns, or else the code of its error."""
    results = []
    for ask in asks:
        try:
            results.append(ask())
        except DebuggerError as error:
            assert all(isinstance(text, str) for text in (error.code, error.message, error.hint))
            results.append(error.code)
    return results


def _of_usbmuxd(answer, ask):
    with socket_peer(answer) as path, mock.patch.dict(os.environ, USBMUXD_SOCKET_ADDRESS=path):
        return ask(Scope().within(20))


def usbmux_stream(data):
    return _of_usbmuxd(data, usb.attached)


def usbmux_list(data):
    return usbmux_stream(w.usbmux_message(data))


def lockdown_values(data):
    phone = usb.Attachment(3, "udid", True)
    return _of_usbmuxd(w.lockdown_answer(data), lambda scope: usb.public_values(scope, phone))


def dap_stream(data):
    adapter = Adapter(SimpleNamespace(stdout=io.BufferedReader(io.BytesIO(data))))
    eventually(lambda: adapter.is_gone, 5)
    return [adapter.failure("launch"), adapter.console, adapter.stops]


def dap_lines(data):
    return dap_stream(b"".join(map(w.dap_message, data.splitlines())))


def worker_answer(data):
    with socket_peer(data) as path:
        worker = Worker(WorkerPlan("udid", "Phone", path, "", []), None, Scope().within(20), None)
        return each_of(
            lambda: worker.ask("ping", "asking"), lambda: worker.stream("logs", "asking").close()
        )


def worker_log(data):
    log = DeviceLog(None, "Weather.app/Weather", 1, lambda record: record.kind)
    return [entry for line in data.splitlines() for entry in log.decode(line)]


def link_events(data):
    events = filter(None, map(read_event, data.splitlines()))
    return [(event["id"].strip(), *each_of(partial(_outcome, event))) for event in events]


def _outcome(event):
    if "error" in event:
        raise DebuggerError.from_json(event["error"])
    return event["progress"].strip() if "progress" in event else dict(event["result"])


def drive(client):
    driver = Wda(client, WdaStatus(None, None, None, True))
    asks = (client.status, driver.bounds_without_tree, driver.focused_frame)
    asks += (lambda: driver.read().is_usable, lambda: driver.press_alert_button("Allow"))
    return each_of(*asks)


def wda_reply(data, status=200):
    with http_peer(status, data) as url:
        return drive(WdaClient(url, Scope().within(20)))
