"""Asking a live supervisor for something: one JSON line each way over an owner-only socket."""

import contextlib
import json
import socket
import threading
from collections.abc import Callable
from pathlib import Path

from ..documents import MISSHAPEN, Json, typed
from ..errors import DebuggerError, as_debugger_error
from ..scope import Scope


class NoAnswer(DebuggerError):
    """The other end is gone, or went before it answered."""


def serve(path: Path, answer: Callable[[Json], Json]) -> None:
    """Answer requests until the process ends, each on a thread of its own."""
    listener = socket.socket(socket.AF_UNIX)
    path.unlink(missing_ok=True)
    listener.bind(str(path))
    path.chmod(0o600)
    listener.listen(64)

    def accept() -> None:
        while True:
            connection, _ = listener.accept()
            threading.Thread(target=_answer_one, args=(connection, answer), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()


def ask(path: str, message: Json, scope: Scope, doing: str) -> Json:
    """Send a request and wait for its answer. An error raised there is raised here."""
    chunks = [b""]
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.settimeout(5.0)
            connection.connect(path)
            connection.sendall(json.dumps(message).encode() + b"\n")
            connection.settimeout(0.05)
            while not chunks[-1].endswith(b"\n"):
                try:
                    chunks.append(connection.recv(2**20))
                except TimeoutError:
                    scope.check(doing)
                    continue
                if not chunks[-1]:
                    raise ConnectionResetError
        except OSError:
            raise NoAnswer(
                "not_found", f"The job ended while {doing}.", "status shows what is running."
            ) from None
    return result_in(b"".join(chunks), doing)


def post(path: str, message: Json) -> None:
    """Send a request that may be lost, and do not wait for its answer."""
    with socket.socket(socket.AF_UNIX) as connection, contextlib.suppress(OSError):
        connection.settimeout(5.0)
        connection.connect(path)
        connection.sendall(json.dumps(message).encode() + b"\n")


def result_in(line: bytes, doing: str) -> Json:
    """Return the result in an answer, or raise the error in it."""
    try:
        response = json.loads(line)
        if "error" in response:
            raise DebuggerError.from_json(response["error"])
        return typed(response["result"], dict)
    except MISSHAPEN:
        raise garbled(doing) from None


def garbled(doing: str) -> DebuggerError:
    return DebuggerError(
        "tool_failed",
        f"An answer could not be read while {doing}.",
        "Check whether the step took effect. If this recurs, stop the job, which status lists.",
    )


def _answer_one(connection: socket.socket, answer: Callable[[Json], Json]) -> None:
    with connection, connection.makefile("rb") as incoming, contextlib.suppress(OSError):
        try:
            response = json.dumps({"result": answer(json.loads(incoming.readline()))})
        except Exception as error:
            response = json.dumps({"error": as_debugger_error(error).to_json()})
        connection.sendall(response.encode() + b"\n")
