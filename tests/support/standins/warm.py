"""Brief stand-ins, forked from a Python that has already imported them.

A tap starts seven programs, and importing is most of what each would cost. The program on PATH
is then only a client, which hands over its arguments, environment and standard streams.
"""

import atexit
import contextlib
import functools
import gc
import importlib
import os
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
from pathlib import Path

from support import standins

_BRIEF_SIMCTL = ("list", "getenv", "pb", "get_app_container", "install", "ui ", "status_bar")
# Patterns for "$*". Whatever is signalled, or starts an app, needs a process of its own.
BRIEF = {
    "axe": "*",
    "idb": "*",
    "idb_companion": "--version",
    "xcodebuild": "-version|-showsdks*|-checkFirstLaunchStatus|*-list*|*-showBuildSettings*",
    "xcrun": "|".join(
        [f'"simctl {word}"*' for word in _BRIEF_SIMCTL]
        + ['"simctl io "*" screenshot "*', '"simctl spawn "*" launchctl "*']
        + [f'"devicectl device {word}"*' for word in ("info", "copy", "install", "process term")]
        + ['"devicectl list"*']
    ),
}
_PRELOADED = ("axe", "idb", "idb_companion", "xcrun", "simctl.list", "devicectl.device_install_app")
_PRELOADED += ("xcodebuild", "simctl.get_app_container", "simctl.install", "simctl.io")


@functools.cache
def client():
    """The argv before a stand-in's folder, name and arguments. None without a C compiler."""
    if not (compiler := shutil.which("cc")):
        return None
    folder = tempfile.mkdtemp(dir="/tmp")  # a socket's path must be short
    program, address = f"{folder}/client", f"{folder}/standins"
    subprocess.run([compiler, "-o", program, Path(__file__).with_name("client.c")], check=True)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen(64)
        process = subprocess.Popen(
            [sys.executable, "-m", __name__, str(listener.fileno())],
            cwd=Path(__file__).parents[2],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
        )
    atexit.register(shutil.rmtree, folder)
    atexit.register(process.communicate)
    return [program, address]


def _serve(listener):
    """Until the tests' process closes our input, as it does even when it is killed."""
    for name in _PRELOADED:
        importlib.import_module(f"{standins.__name__}.{name}")
    gc.freeze()  # so that a fork's collector copies no pages
    while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
        with listener.accept()[0] as link:
            if os.fork() == 0:
                try:
                    link.sendall(bytes([_run(link)]))
                finally:
                    os._exit(0)
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def _order(link):
    data = link.recv(2**16)
    arguments, variables = map(int, data.partition(b"\0")[0].split())
    while data.count(b"\0") < 2 + arguments + variables:
        data += link.recv(2**16) or os._exit(1)
    _, folder, *texts, _ = data.split(b"\0")
    environment = dict(text.split(b"=", 1) for text in texts[arguments:])
    return folder, map(os.fsdecode, texts[:arguments]), environment


def _run(link):
    for number, stream in enumerate(socket.recv_fds(link, 1, 3)[1]):
        os.dup2(stream, number)
    folder, (root, name, *argv), environment = _order(link)
    os.environb.clear()
    os.environb.update(environment)
    os.environ[standins.FOLDER_VARIABLE] = root
    os.chdir(folder)
    threading.Thread(target=lambda: link.recv(1) or os._exit(1), daemon=True).start()
    try:
        code = standins.run(name, argv)
    except SystemExit as ending:
        code = ending.code
    except Exception:
        code = traceback.format_exc()
    if isinstance(code, str):
        print(code, file=sys.stderr)
    sys.stdout.flush()
    sys.stderr.flush()
    return 1 if isinstance(code, str) else code or 0


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
