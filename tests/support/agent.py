"""Calling the product as a front end does."""

import json
import os
import sys
import time
from dataclasses import replace
from pathlib import Path

from amplifier_module_tool_device_debugger.core.call import Caller
from amplifier_module_tool_device_debugger.core.processes import ProcessId
from amplifier_module_tool_device_debugger.operations.dispatch import dispatch

ROOT = Path(__file__).parents[2]
CLI = str(Path(sys.executable).with_name("device-debugger"))


class Agent:
    """`agent("logs", since=3)` returns the reply. Its jobs end with this process."""

    def __init__(self, project, owner="test", **caller):
        self.project = project
        self.caller = replace(Caller(project, owner, ProcessId.current()), **caller)

    def __call__(self, operation, /, **parameters):
        reply = dispatch({"operation": operation, **parameters}, self.caller)
        assert json.loads(json.dumps(reply)) == reply, "a reply must be plain JSON"
        assert reply["summary"] and reply["ok"] == ("error" not in reply), reply
        if not reply["ok"]:
            assert reply["error"]["hint"], reply
            assert reply["error"]["code"] != "internal", self("details", id=reply["details"])
        return reply

    def ok(self, operation, /, **parameters):
        reply = self(operation, **parameters)
        assert reply["ok"], reply
        return reply

    def fails(self, code, operation, /, **parameters):
        reply = self(operation, **parameters)
        assert not reply["ok"] and reply["error"]["code"] == code, reply
        return reply

    def configure(self, **settings):
        """Add to the project's settings file."""
        file = self.project / ".device-debugger.json"
        file.write_text(
            json.dumps((json.loads(file.read_text()) if file.exists() else {}) | settings)
        )


def texts(reply):
    return [text for _, text in reply.get("lines", [])]


def python(code):
    """Launch parameters for a Python program."""
    return {"program": sys.executable, "args": ["-c", code]}


def eventually(condition, seconds=20):
    """The condition's first true value. The limit is generous: it is no speed test."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


def is_alive(pid):
    return ProcessId.of(pid).is_alive()


def store_root():
    return Path(os.environ["DEVICE_DEBUGGER_HOME"])
