import gc
import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import amplifier_module_tool_device_debugger as package
from amplifier_module_tool_device_debugger.core.jobs.job import list_jobs
from amplifier_module_tool_device_debugger.core.store import Store
from support.agent import Agent
from support.chosen_path import restrict_path, temporary_choices, write_profile
from support.fakephone.fixtures import (  # noqa: F401 (fixtures)
    phone_library,
    shared_worker,
    usbmuxd,
    warm_worker,
)
from support.programs import Puppet
from support.simulator import simulator, simulators  # noqa: F401 (fixtures)
from support.standins import StandIns

collect_ignore = ["real_swift", "real_metro", "real_wheel"]  # each has a make target of its own

# Children run as they would for a user: with cached bytecode, and buffering their output.
for variable in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):
    os.environ.pop(variable, None)

# Under nohup every child would inherit an ignored SIGHUP, which some tests send.
signal.signal(signal.SIGHUP, signal.SIG_DFL)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    folder = restrict_path()
    config.add_cleanup(lambda: shutil.rmtree(folder))


def pytest_collection_finish():
    gc.freeze()  # or every full collection walks all the tests and their imports again


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own home and store, reaches no real phone, and leaves no job running."""
    for name in [name for name in os.environ if name.startswith("DEVICE_DEBUGGER_")]:
        monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    write_profile(tmp_path / "home")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("DEVICE_DEBUGGER_HOME", str(tmp_path / "store"))
    monkeypatch.setenv("USBMUXD_SOCKET_ADDRESS", str(tmp_path / "no-usbmuxd"))
    with temporary_choices():
        yield
    running = [pair for pair in list_jobs(Store(tmp_path / "store")) if pair[1].state != "ended"]
    for _, meta in running:
        meta.supervisor.send(signal.SIGTERM)
    for job, _ in running:
        job.stop()


@pytest.fixture
def project(tmp_path):
    # The space and the accent keep every test honest about quoting.
    folder = tmp_path / "my projéct"
    folder.mkdir()
    return folder.resolve()


@pytest.fixture
def agent(project):
    return Agent(project)


@pytest.fixture
def stand_ins(tmp_path, monkeypatch):
    tools = StandIns(tmp_path / "standins", monkeypatch.setenv)
    yield tools
    assert not tools.rejected()


@pytest.fixture
def module_path():
    """Without this, the kernel's own tool suites skip in silence."""
    return Path(package.__file__).parent


@pytest.fixture
def puppet(project):
    return Puppet(project)
