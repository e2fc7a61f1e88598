"""Real programs, by wrapper, by fate: no false pass, and no false alarm."""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.agent import Agent
from support.fates import WRAPPERS, build_programs

# Before 6.15, Linux forgets how a process ended once its parent has waited for it.
_RELEASE = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
KEEPS_STATUS = sys.platform != "linux" or _RELEASE >= (6, 15)
HEALTHY = ("healthy", "noisy")
CAUSES = {
    "exception": ("boom", "SIGABRT", "exited with code"),
    "signal": ("SIGSEGV",),
    "killed": ("SIGKILL",),
    "sanitizer": ("heap-buffer-overflow",),
}


@pytest.fixture(scope="module")
def command_line(tmp_path_factory):
    return build_programs(tmp_path_factory.mktemp("fates"))


def judge(folder, argv, wrapper):
    folder.mkdir()
    os.mkfifo(folder / "go")
    agent = Agent(folder, owner=folder.name)
    program, *args = [*WRAPPERS[wrapper], *argv]
    env = {"ASAN_OPTIONS": "symbolize=0"}  # the symbolizer would double the table's time
    agent.ok("launch", program=program, args=args, env=env, ready="^ready")
    expect = [{"log": "^saved"}, {"no_log": "never logged"}]
    reply = agent("run", command="cat go", expect=expect, settle_s=0.3)
    agent.ok("terminate")
    return reply


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("language", ["python", "node", "c", "shell"])
def test_every_fate_gets_its_verdict(project, command_line, language, wrapper):
    lines = {fate: command_line(language, fate) for fate in (*HEALTHY, *CAUSES)}
    with ThreadPoolExecutor(len(lines)) as pool:
        replies = pool.map(lambda fate: judge(project / fate, lines[fate], wrapper), lines)
        summaries = {fate: reply["summary"] for fate, reply in zip(lines, replies, strict=True)}
    for fate in HEALTHY:
        assert summaries[fate].startswith("Passed"), summaries
    for fate, causes in CAUSES.items():
        if not KEEPS_STATUS and wrapper in ("pipe", "forking"):
            assert not summaries[fate].startswith("Passed"), summaries
            continue
        assert summaries[fate].startswith("Failed"), summaries
        assert any(cause in summaries[fate] for cause in causes), summaries
