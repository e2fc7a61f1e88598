import os
import shlex
import sys

import pytest

from support import debuggee
from support.agent import ROOT


@pytest.fixture
def orders(project):
    return debuggee.build(project)


@pytest.fixture
def test_agent():
    return shlex.join([sys.executable, str(ROOT / "tests/support/acp_agent.py")])


@pytest.fixture
def copilot(tmp_path, monkeypatch, test_agent):
    """The test agent under a known name. Like the real one, it needs its flags."""
    program = tmp_path / "agents" / "copilot"
    program.parent.mkdir()
    run = f'exec {test_agent} --as copilot "$@"'
    program.write_text(f'#!/bin/sh\n[ "$1 $2" = "--acp --stdio" ] && {run}\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    return program
