"""Small real programs to launch."""

import shlex
import socket
import subprocess
import sys

from support.needs import need_program

# Runs whatever is written to its FIFO as Python.
_PUPPET = """
import os, signal, sys, threading, time
print("puppet ready")
while True:
    with open(sys.argv[1] + ".orders") as orders:
        order = orders.read()
    exec(order)
"""

CRASHING_C = r"""
#include <stdio.h>
#include <unistd.h>
int main(void) {
    printf("waiting for the trigger\n");
    while (access("trigger", F_OK) != 0) usleep(10000);
    printf("last words\n");
    *(volatile int *)0 = 1;
}
"""


class Puppet:
    """An app that does whatever a shell line tells it to."""

    def __init__(self, project, name="puppet"):
        self._project, self._name = project, name
        subprocess.run(["mkfifo", f"{name}.orders", f"{name}.done"], cwd=project, check=True)
        self.launch = {
            "program": sys.executable,
            "args": ["-c", _PUPPET, name],
            "ready": "puppet ready",
        }

    def order(self, code, wait=True):
        """A shell line that has the app run `code`, and with `wait` ends only once it has."""
        if wait:
            code += f"\nopen({self._name + '.done'!r}, 'w').close()"
        line = f"printf %s {shlex.quote(code)} > {self._name}.orders"
        return f"{line} && cat {self._name}.done" if wait else line

    def do(self, code, wait=True):
        subprocess.run(
            self.order(code, wait), shell=True, cwd=self._project, check=True, timeout=60
        )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def compile_c(folder, source, name="program"):
    (folder / f"{name}.c").write_text(source)
    subprocess.run([need_program("cc"), "-g", "-o", name, f"{name}.c"], cwd=folder, check=True)
    return f"./{name}"
