import shutil
import sys

import pytest

from support.agent import ROOT
from support.screens import screen  # noqa: F401 (a fixture)
from support.sshd import mac  # noqa: F401


@pytest.fixture
def shop(agent, project):
    """The example service, as the project."""
    skipped = shutil.ignore_patterns(".port", "__pycache__", "flow-reports", ".pytest_cache")
    shutil.copytree(ROOT / "examples/shop", project, dirs_exist_ok=True, ignore=skipped)
    agent.configure(program=sys.executable, settle_s=0.2)
    return project


@pytest.fixture
def flow(project):
    def write(text, name="a.flow.yaml", encoding="utf-8"):
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_bytes(text.encode(encoding))
        return name

    return write
