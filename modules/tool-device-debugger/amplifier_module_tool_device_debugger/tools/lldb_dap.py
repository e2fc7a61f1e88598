"""lldb-dap: the Debug Adapter Protocol on its stdio, and the arguments of its requests."""

import contextlib
import json
import subprocess
import threading
from collections import deque
from dataclasses import dataclass
from typing import Any, Literal

from ..core.documents import MISSHAPEN, Json, dig
from ..core.text import tail

_MAX_MESSAGE_BYTES = 64 * 2**20
# Apple's `device process attach` returns before there is a process, and lldb-dap gives up at once
# if it finds none. Once there is one, lldb-dap waits for it to stop.
_PROCESS_S = 120
NO_PROCESS = "No process appeared within"
_RUN_AND_WAIT = """
import time
for command in commands:
    result = lldb.SBCommandReturnObject()
    lldb.debugger.GetCommandInterpreter().HandleCommand(command, result)
    print(result.GetOutput() or "", result.GetError() or "")
    if result.GetStatus() == lldb.eReturnStatusFailed:
        break
else:
    end, unborn = time.monotonic() + limit_s, (lldb.eStateInvalid, lldb.eStateUnloaded)
    while lldb.debugger.GetSelectedTarget().GetProcess().GetState() in unborn:
        if time.monotonic() > end:
            print(late, limit_s, "s of:", command)
            break
        time.sleep(0.05)
"""
INITIALIZE: Json = {
    "adapterID": "lldb-dap",
    "pathFormat": "path",  # optional in the protocol, but lldb 21 refuses to start without it
    # The user's ~/.lldbinit could resume the app, or load our own plugin a second time.
    "sourceInitFile": False,
    "$__lldb_sourceInitFile": False,  # its name from lldb 21 on
}


@dataclass(frozen=True)
class AttachPlan:
    """How lldb gets hold of a process. It must leave the process stopped."""

    request: Literal["launch", "attach"]
    arguments: Json


def launching(argv: list[str], env: dict[str, str], cwd: str, terminal: str) -> AttachPlan:
    streams = [
        f"settings set target.{name}-path {terminal}" for name in ("input", "output", "error")
    ]
    return AttachPlan(
        "launch",
        {
            "program": argv[0],
            "args": argv[1:],
            "env": [f"{name}={value}" for name, value in env.items()],
            "cwd": cwd,
            # Containers forbid turning ASLR off, and the app should run as it does without us.
            "disableASLR": False,
            "initCommands": ["settings set target.disable-aslr false", *streams],
        },
    )


def attaching(pid: int) -> AttachPlan:
    return AttachPlan("attach", {"pid": pid})


def attaching_by(commands: list[str], timeout_s: float) -> AttachPlan:
    """Plan to attach through lldb commands, as a process on a phone needs."""
    names = f"dict(lldb=lldb, commands={commands!a}, limit_s={_PROCESS_S}, late={NO_PROCESS!a})"
    script = _script(f"exec({_RUN_AND_WAIT!a}, {names})")
    return AttachPlan("attach", {"attachCommands": [script], "timeout": int(timeout_s)})


def with_built_app(plan: AttachPlan, built: str, on_phone: str) -> AttachPlan:
    """Give lldb this machine's copy of a phone's app, so that it need not read the phone's."""
    module = "lldb.debugger.GetSelectedTarget().GetModuleAtIndex(0)"
    place = _script(f"{module}.SetPlatformFileSpec(lldb.SBFileSpec({on_phone!a}))")
    more = {"initCommands": ["platform select remote-ios"], "preRunCommands": [place]}
    return AttachPlan(plan.request, plan.arguments | more | {"program": built})


def _script(code: str) -> str:
    return "script " + code.replace("`", r"\x60")  # lldb evaluates backticks, even in strings


class Adapter:
    """A client of lldb-dap. It never blocks: `attach` may be answered after `configurationDone`."""

    def __init__(self, child: "subprocess.Popen[bytes]") -> None:
        self._child = child
        self._lock = threading.Lock()
        self._sequence = 0
        self._console: deque[str] = deque(maxlen=30)
        self.responses: dict[str, Json] = {}  # the latest, by command
        self.events: set[str] = set()
        self.stops = 0
        self.is_gone = False
        threading.Thread(target=self._read, daemon=True).start()

    @property
    def console(self) -> str:
        """The end of what lldb printed."""
        return tail("".join(self._console.copy()), 8)

    def send(self, command: str, /, **arguments: Any) -> None:
        assert self._child.stdin
        with self._lock, contextlib.suppress(OSError):  # the reader notices an adapter that died
            self._sequence += 1
            request = {"type": "request", "command": command, "arguments": arguments}
            body = json.dumps({"seq": self._sequence, **request}).encode()
            self._child.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            self._child.stdin.flush()

    def failure(self, command: str) -> str | None:
        """Why the request failed, if it did. Newer builds put the reason in the body."""
        response = self.responses.get(command)
        if response is None or response.get("success"):
            return None
        detail = dig(response, "body", "error", "format")
        return str(detail or response.get("message") or "no reason given")

    def _read(self) -> None:
        assert self._child.stdout
        length = 0
        with contextlib.suppress(OSError, *MISSHAPEN):
            while line := self._child.stdout.readline(4096):
                if line.lower().startswith(b"content-length:"):
                    length = min(int(line.partition(b":")[2]), _MAX_MESSAGE_BYTES)
                elif length > 0 and not line.strip():
                    self._take(json.loads(self._child.stdout.read(length).decode(errors="replace")))
                    length = 0
        self.is_gone = True

    def _take(self, message: Json) -> None:
        if message["type"] == "response":
            self.responses[message["command"]] = message
        elif message.get("event") == "output":
            lines = message["body"]["output"].splitlines(keepends=True)
            self._console.extend(
                line for line in lines if not line.startswith(("(lldb)", "Running"))
            )
        elif message["type"] == "event":
            self.events.add(message["event"])
            self.stops += message["event"] == "stopped"
