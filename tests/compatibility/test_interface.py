"""Each release's interface still holds. Never edit a recorded release to make a test pass."""

import pkgutil
import subprocess
import sys

import pytest

from support import releases
from support.agent import CLI, ROOT
from support.releases import interface
from support.releases.rules import input_breaks, name_breaks, reply_breaks

each_release = pytest.mark.parametrize("release", releases.recorded(), ids=lambda f: f.name)


@each_release
def test_calls_replies_and_settings_keep_their_shapes(release):
    today, breaks = interface.schemas(), []
    for subject, old in interface.load_schemas(release).items():
        rule = input_breaks if subject.endswith(" takes") else reply_breaks
        breaks += rule(old, today[subject], subject) if subject in today else [f"{subject}: gone"]
    assert not breaks, "\n".join(breaks)


@each_release
@pytest.mark.parametrize("part", interface.NAMES)
def test_every_name_is_still_there(agent, release, part):
    breaks = name_breaks(interface.load_names(release, part), interface.NAMES[part](agent))
    assert not breaks, "\n".join(breaks)


def test_every_entry_point_loads():
    for group, members in interface.entry_points().items():
        for target in members.values():
            assert callable(pkgutil.resolve_name(target)) or group == "pytest11"


_GROUPS = "build,capture,crash,debug,launch,targets,ui,verify,loop,building,debugger,screen"


@pytest.mark.parametrize(
    ("words", "exit_code", "printed"),
    [
        (["--json", "help", "verify"], 0, '"keep_app"'),
        (["call", '{"operation": "status"}'], 0, '"ok": true'),
        (["logs", "c0000", "--json"], 1, '"not_found"'),
        (["find", "Save", "--path", "absent.json", "--json"], 1, '"not_found"'),
        (["logs", "--tail", "many", "--json"], 2, '"invalid_input"'),
        (["no-such-command"], 2, ""),
        (["lldbinit", "--write"], 0, "DEVICE_DEBUGGER_AGENT_WRITE"),
        (["mcp", "--only", _GROUPS], 0, ""),
    ],
    ids=lambda value: " ".join(value[:2]) if isinstance(value, list) else "",
)
def test_a_command_line_keeps_its_exit_code(project, words, exit_code, printed):
    done = subprocess.run([CLI, *words], cwd=project, input="", capture_output=True, text=True)
    assert done.returncode == exit_code and printed in done.stdout, done


def test_what_an_installed_lldbinit_names_is_still_there(project):
    package = "amplifier_module_tool_device_debugger"
    load_file = "frontends/lldb_plugin/load/device_debugger_lldb.py"
    code = (
        "import inspect, runpy, sys, unittest.mock;"
        "sys.modules['lldb'] = unittest.mock.MagicMock();"  # it exists only inside lldb
        "names = runpy.run_path(sys.argv[1]);"
        "inspect.signature(names['commands'].configure).bind('debugger', 'record');"
        "inspect.signature(names['__lldb_init_module']).bind('debugger', {})"
    )
    path = ROOT / "modules/tool-device-debugger" / package / load_file
    for words in (["-c", code, path], ["-P", "-m", package, "lldbinit", "--help"]):
        done = subprocess.run([sys.executable, *words], cwd=project, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
