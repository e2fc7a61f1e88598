"""A real sshd on loopback, with its own keys and home, standing for the Mac."""

import getpass
import os
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from amplifier_module_tool_device_debugger.core.jobs.job import list_jobs
from amplifier_module_tool_device_debugger.core.store import Store
from support.agent import eventually
from support.chosen_path import chosen_path, write_profile
from support.needs import need_program

HOST = "test-mac"


def new_key(path):
    argv = [need_program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", path]
    subprocess.run(argv, check=True)
    return Path(f"{path}.pub").read_text()


class Mac:
    def __init__(self, folder):
        need_program("rsync")
        self.folder = folder.resolve()
        self.home = self.folder / "far home"
        self.store = self.home / "store"
        self.home.mkdir(parents=True)
        write_profile(self.home)
        # The product appends Homebrew's folders to PATH, and the real axe and idb live there.
        python = self.folder / "far-python"
        python.write_text(
            '#!/bin/sh\nPATH="${PATH%%:/opt/homebrew/bin:*}"\n'
            f'exec {shlex.quote(sys.executable)} "$@"\n'
        )
        python.chmod(0o755)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.known_hosts = self.folder / "known_hosts"
        self.known_hosts.write_text(f"{HOST} {new_key(self.folder / 'host_key')}")
        (self.folder / "authorized_keys").write_text(new_key(self.folder / "key"))
        self.config = self.folder / "ssh_config"
        self.config.write_text(
            f"Host *\nHostName 127.0.0.1\nPort {self.port}\nUser {getpass.getuser()}\n"
            f"HostKeyAlias {HOST}\nIdentityFile {self.folder}/key\nIdentitiesOnly yes\n"
            f"IdentityAgent none\nUserKnownHostsFile {self.known_hosts}\n"
            "GlobalKnownHostsFile /dev/null\nKexAlgorithms curve25519-sha256\n"  # the quickest
            "StrictHostKeyChecking no\n"  # which the product must overrule
        )
        self.settings = {
            "ssh_host": HOST,
            "ssh_config": str(self.config),
            "ssh_python": str(python),
        }
        self._sshd = None

    def start(self, banner="", **env):
        """`banner` is shell code that runs at each login."""
        self.stop_sshd()
        if os.getuid() == 0 and sys.platform == "linux":
            Path("/run/sshd").mkdir(exist_ok=True)  # sshd's service would have made it
        env = {
            "HOME": self.home,
            "PATH": chosen_path(),
            "DEVICE_DEBUGGER_HOME": self.store,
            "USBMUXD_SOCKET_ADDRESS": self.folder / "no-usbmuxd",
            **env,
        }
        variables = " ".join(f'"{name}={value}"' for name, value in env.items())
        (self.folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {self.folder}/host_key\n"
            f"AuthorizedKeysFile {self.folder}/authorized_keys\nPidFile none\nStrictModes no\n"
            "UsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
            f"PermitUserRC no\nSetEnv {variables}\n"
            + (f'ForceCommand {banner}; eval "$SSH_ORIGINAL_COMMAND"\n' if banner else "")
        )
        log = self.folder / "sshd.log"
        log.write_text("")
        sshd = need_program("/usr/sbin/sshd")
        self._sshd = subprocess.Popen([sshd, "-D", "-f", self.folder / "sshd_config", "-E", log])
        eventually(lambda: "Server listening" in log.read_text())
        return self

    @property
    def code(self):
        return self.home / ".device-debugger-remote/code"

    @property
    def logins(self):
        return (self.folder / "sshd.log").read_text().count("Accepted publickey")

    def copy_of(self, path):
        (mirror,) = filter(Path.is_dir, self.home.glob(".device-debugger-remote/projects/*"))
        return Path(f"{mirror}{path}")

    def cut(self):
        """End our sshd's connections, as a network fault would, and nothing that they started."""
        family = psutil.Process(self._sshd.pid).children(recursive=True)
        for process in family:
            try:
                if process.name().startswith("sshd"):
                    process.kill()
            except psutil.NoSuchProcess:
                pass

    def stop_sshd(self):
        if self._sshd:
            self.cut()
            self._sshd.terminate()
            self._sshd.wait()
            self._sshd = None

    def close(self):
        self.stop_sshd()
        for job, meta in list_jobs(Store(self.store)):
            if meta.state != "ended":
                job.stop()


@pytest.fixture
def mac(tmp_path, tmp_path_factory, monkeypatch):
    """Every call of the test goes to it. Unlink its `code` to have one that was never used."""
    made = Mac(tmp_path / "mac")
    # One installation serves all tests, or each would compile the whole package again.
    shared = tmp_path_factory.getbasetemp() / "mac-code"
    shared.mkdir(exist_ok=True)
    made.code.parent.mkdir(0o700)
    made.code.symlink_to(shared)
    for name, value in made.settings.items():
        monkeypatch.setenv(f"DEVICE_DEBUGGER_{name.upper()}", value)
    yield made.start()
    made.close()
