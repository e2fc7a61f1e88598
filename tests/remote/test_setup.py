"""Reaching the Mac for the first time, and failing to."""

import shlex
import sys
import sysconfig
from pathlib import Path

import pytest

from support.chosen_path import chosen_path
from support.sshd import HOST, new_key


@pytest.mark.parametrize(
    "host", ["-oProxyCommand=id", "me@-oX=y", "mac -F x", "mac;id", "mac\n-v", "$(id)", "mac:-1"]
)
def test_a_host_name_cannot_carry_options(agent, mac, monkeypatch, host):
    monkeypatch.delenv("DEVICE_DEBUGGER_SSH_HOST")
    agent.configure(ssh_host=host)
    assert "ssh_host" in agent.fails("invalid_input", "status")["summary"]
    assert mac.logins == 0


@pytest.mark.parametrize("name", ["ssh_config", "ssh_python"])
def test_a_project_cannot_choose_what_ssh_runs(agent, mac, name):
    agent.configure(**{name: "./mine"})
    assert name in agent.fails("invalid_input", "status")["summary"]


def test_an_unreachable_mac_is_named_and_help_still_works(agent, mac):
    mac.stop_sshd()
    assert "Connection refused" in agent.fails("not_ready", "status")["summary"]
    doctor = agent.ok("doctor")
    assert not doctor["ready"] and "Remote Login" in doctor["checks"][0]["remediation"]
    agent.ok("help")


def test_a_changed_or_unknown_host_key_is_refused(agent, mac):
    mac.known_hosts.write_text(f"{HOST} {new_key(mac.folder / 'other')}")
    assert "has changed" in agent.fails("denied", "status")["summary"]
    mac.known_hosts.write_text("")
    assert "not known yet" in agent.fails("denied", "status")["summary"]
    assert mac.logins == 0 and not mac.known_hosts.read_text()


def test_a_refused_key_never_becomes_a_prompt(agent, mac):
    (mac.folder / "authorized_keys").write_text("")
    assert "ssh-copy-id" in agent.fails("denied", "status")["error"]["hint"]


def test_another_version_there_is_replaced_or_named(agent, mac):
    mac.code.unlink()
    agent.ok("status")
    (package,) = mac.code.glob("*/amplifier*")
    (package / "core/errors.py").write_text("raise SystemExit")
    mac.cut()
    agent.ok("status")
    (package / "stray.py").touch()
    mac.cut()
    # A call that is sent before the link notices the cut can only say that its outcome is unknown.
    hints = (agent("status", timeout_s=20)["error"]["hint"] for _ in range(2))
    assert any("Remove ~/" in hint for hint in hints)


def test_a_missing_python_is_named(agent, mac, monkeypatch):
    monkeypatch.setenv("DEVICE_DEBUGGER_SSH_PYTHON", "/no/such/python")
    assert "Python 3.11" in agent.fails("missing_tool", "status")["summary"]


def test_first_use_makes_an_environment_and_a_failed_one_leaves_none(agent, mac, monkeypatch):
    monkeypatch.delenv("DEVICE_DEBUGGER_SSH_PYTHON")
    environments = mac.home / ".device-debugger-remote/environments"
    uv = mac.folder / "uv"
    uv.write_text("#!/bin/sh\necho 'error: no network' >&2; exit 2\n")
    uv.chmod(0o755)
    mac.start(PATH=f"{mac.folder}:{chosen_path()}")
    assert "no network" in agent.fails("tool_failed", "status")["output"]
    assert not list(environments.iterdir())
    # With the packages on its path, pip finds every requirement met, and needs no index.
    # Python's own pip is on it too, since unpacking and compiling that takes many seconds.
    wheels = list(Path(sysconfig.get_path("stdlib")).glob("ensurepip/_bundled/pip-*.whl"))
    venv_option = '[ "$2" = venv ] && set -- "$@" --without-pip\n' if wheels else ""
    python = uv.rename(mac.folder / "python3")
    python.write_text(f'#!/bin/sh\n{venv_option}exec {shlex.quote(sys.executable)} "$@"\n')
    mac.start(
        PATH=f"{mac.folder}:{chosen_path()}",
        PYTHONPATH=":".join(map(str, [sysconfig.get_path("purelib"), *wheels])),
        PIP_NO_INDEX="1",
    )
    agent.ok("status", timeout_s=200)
    assert list(environments.glob("*/bin/python"))
