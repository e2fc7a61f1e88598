"""What a call of the command line may not import. benchmarks/ has the times that this protects."""

import json
import os
import subprocess
import sys

import pytest

PACKAGE = "amplifier_module_tool_device_debugger"
RUN = f"""
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from {PACKAGE}.frontends.cli.main import main
main()
"""
NOT_FOR_STATUS = (
    *("rich", "re2", "yaml", "ruamel", "jsonschema", "PIL", "mcp", "asyncio", "filelock"),
    *(".build", ".flows", ".network", ".remote", ".tools", ".ui", ".verify"),
    *(".capture.supervisor", ".crash.models", ".debug.brief", ".manage.models", ".operations.help"),
    *(".targets.abilities.apps", ".targets.abilities.screen", ".targets.host"),
)
NOT_FOR_HELP = ("pydantic", "pydantic_core", "psutil", "rich", ".operations", ".core.call")


def run(project, *words, **variables):
    """Return what the command printed, and its modules. The names of our own start with a dot."""
    done = subprocess.run(
        [sys.executable, "-c", RUN, *words],
        cwd=project,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=True,
    )
    modules = {name.removeprefix(PACKAGE) for name in done.stderr.split()}
    assert ".frontends.cli.main" in modules
    return done.stdout, modules


def test_status_of_a_running_app_loads_no_other_operation(project, agent):
    agent.ok("launch", program="sleep", args=["600"])
    for words in (["status"], ["call", '{"operation": "status"}']):
        printed, modules = run(project, *words)
        assert "1 capture running" in printed
        assert modules.intersection(NOT_FOR_STATUS) == set()
        declarations = {name for name in modules if name.startswith(".operations.catalog.")}
        assert declarations == {".operations.catalog.loop", ".operations.catalog.loop.records"}


def test_verifying_a_host_program_loads_no_builder(project):
    printed, modules = run(project, "verify", "--expect", '{"app_exit": 0}', "--", "true")
    assert printed.startswith("Passed")
    assert modules.isdisjoint([".build.builder", ".tools.xcode.build_log"])


@pytest.mark.parametrize(
    ("words", "shown"),
    [("--help", "selftest"), ("verify --help", "--settle-s"), ("completion zsh", "compdef")],
)
def test_help_loads_no_model(project, words, shown):
    printed, modules = run(project, *words.split())
    assert shown in printed
    assert modules.intersection(NOT_FOR_HELP) == set()


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("s", "selftest"),
        ("--j", "--json"),
        ("tap --sel", "--selector"),
        ("logs --level w", "warning"),
    ],
)
def test_completion_loads_no_model(project, typed, offered):
    printed, modules = run(
        project,
        _DEVICE_DEBUGGER_COMPLETE="bash_complete",
        COMP_WORDS=f"device-debugger {typed}",
        COMP_CWORD=str(len(typed.split())),
    )
    assert f"plain,{offered}" in printed.split()
    assert modules.intersection(NOT_FOR_HELP) == set()


def test_a_nested_call_has_its_roles_before_its_operation_is_loaded():
    """Redaction goes by roles, so they must not depend on what happens to have been imported."""
    script = f"""
import json
import {PACKAGE}.operations.dispatch
from {PACKAGE}.core.roles import CallFields, ReplyFields, Role, roles_in
typed = roles_in({{"operation": "type_text", "text": "x"}}, CallFields)["text",]
saved = roles_in({{"markdown_path": "x"}}, ReplyFields)["markdown_path",]
print(json.dumps([Role.SECRET in typed, Role.PATH in saved]))
"""
    assert json.loads(subprocess.check_output([sys.executable, "-c", script])) == [True, True]
