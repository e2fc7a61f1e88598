"""The LLDB plugin, loaded in real lldb by the lines that `lldbinit` installs."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import amplifier_module_tool_device_debugger as package
from support.agent import CLI, eventually
from support.chosen_path import chosen_path
from support.debuggee import at
from support.needs import need_program

PACKAGE = Path(package.__file__).parent


def lldbinit(*flags):
    return subprocess.run([CLI, "lldbinit", *flags], capture_output=True, text=True)


class Lldb:
    """An lldb that is typed at, started as Xcode starts it: in /, without the shell's variables."""

    def __init__(self, program, transcript):
        self._transcript = transcript
        self._count = 0
        with transcript.open("w") as output:
            self.child = subprocess.Popen(
                [
                    need_program("lldb", "lldb-19"),
                    "-o",
                    "settings set target.disable-aslr false",
                    program,
                ],
                cwd="/",
                env={"HOME": os.environ["HOME"], "PATH": chosen_path(), "LANG": "C.UTF-8"},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                text=True,
            )

    def __call__(self, line, until=""):
        before = len(self._transcript.read_text())
        self._count += 1
        self.child.stdin.write(f"{line}\nscript print('done', {self._count}, flush=True)\n")
        self.child.stdin.flush()

        def printed():
            text = self._transcript.read_text()[before:]
            return f"done {self._count}\n" in text and until in text and text

        return eventually(printed, 120)

    def run_to(self, location):
        self(f"b {location}")
        self("process launch --no-stdio -- count", until="stop reason")


@pytest.fixture
def lldb(orders, tmp_path):
    started = []

    def start(*flags):
        assert lldbinit("--install", *flags).returncode == 0
        started.append(Lldb(orders, tmp_path / "transcript"))
        return started[0]

    yield start
    for each in started:
        each.child.communicate("process kill\nquit\n", timeout=60)


def test_a_conversation_with_a_follow_up_and_a_new_stop(lldb, test_agent, project):
    type_ = lldb("--agent", test_agent)
    assert "No process is stopped" in type_("why")
    type_.run_to(at("call"))
    assert "Answer 1: orders is stopped in the debugger at count" in type_("why")
    followed = type_("ask what's next?; inspect i; lldb continue; read orders.c")
    assert "Answer 2: no new brief" in followed and "(int) i = 0" in followed
    assert "read-only" in followed and "#include" in followed
    type_("next", until="step over")
    assert "Answer 3: orders is stopped" in type_("ask and now?")
    assert f"about {project} has had 3 questions" in type_("agent status")

    assert "Answer with `agent allow`" in type_("ask --permissions prompt permit execute")
    assert "waits for" in type_("why")
    assert "execute allow_once" in type_("agent allow")
    assert "execute allow_once" in type_("agent last")
    assert "without an answer" in type_("ask mute")

    assert "still answering after 0.3 s" in type_("ask --timeout 0.3 hang")
    assert "No conversation" in type_("agent status")
    assert "step over" in type_("thread info")
    assert "has had 0 questions" in type_("agent reset")
    (project / "mine.c").touch()  # the person's own change is not laid at the agent's door
    assert "sign in" in (failed := type_("ask sign-in")) and "mine.c" not in failed


def test_settings_and_one_off_commands(lldb, copilot):
    type_ = lldb("--timeout", "77")
    type_.run_to("count")
    assert "No agent is set" in (brief := type_("why")) and "int count(void)" in brief
    assert "77" in type_("agent config timeout") and "88" in type_("agent config timeout 88")
    assert "must be on or off" in type_("agent config write maybe")
    assert "backticks" in type_("help ask")
    assert "not '`1+1`'" in type_(r"ask --timeout \`1+1\` x")
    assert "no flag --frob" in type_("ask --frob x")
    assert "--additional-mcp-config" in type_("copilot --dry-run")
    assert "(step over)" in type_("copilot --control step")
    assert "No conversation" in type_("agent status")


def test_serve_offers_the_process_with_the_same_guard(lldb, agent):
    type_ = lldb("--autoserve")
    type_.run_to(at("add"))
    assert agent.ok("debug_inspect", variable="doubled")["variables"] == ["(int) doubled = 0"]
    assert "count" in agent.ok("debug_command", lldb_command="bt")["output"]
    agent.fails("denied", "debug_command", lldb_command="c")
    agent.fails("denied", "debug_command", lldb_command="c", unsafe=True)
    agent.fails("denied", "debug_step", control=True)
    agent.fails("denied", "debug_stop", keep_app=False)
    (socket,) = {Path(path) for path in sockets_of(type_.child.pid)}
    assert socket.stat().st_mode & 0o077 == 0 == socket.parent.stat().st_mode & 0o077

    assert "mcp --only debugger" in type_("serve --control")
    agent.ok("debug_step", action="continue")
    assert "i = 1" in type_("v i")
    type_("serve stop")
    assert not socket.exists()
    assert agent.ok("debug_inspect")["stale"]

    type_("serve")
    type_.child.kill()
    eventually(lambda: not socket.exists() and "jobs" not in agent.ok("status"))


def sockets_of(pid):
    return [each.laddr for each in psutil.Process(pid).net_connections("unix") if each.laddr]


def test_install_keeps_the_rest_and_can_be_repeated(tmp_path):
    real, link = tmp_path / "dotfile", Path.home() / ".lldbinit"
    real.write_bytes(b"\xef\xbb\xbf# caf\xe9\r\nsettings set auto-confirm true")
    real.chmod(0o644)
    link.symlink_to(real)
    before = real.read_bytes()
    lldbinit("--install", "--agent", "gemini")
    real.write_bytes(real.read_bytes().replace(b"<<<\n", b"<<<\r\n") + b"# after\n")
    lldbinit("--install")
    assert real.read_bytes() == before + b"\n" + lldbinit().stdout.encode() + b"# after\n"
    assert "up to date" in lldbinit("--install").stdout
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o644


@pytest.mark.parametrize("text", [b"# >>> device-debugger >>>\nmine\n", "b main".encode("utf-16")])
def test_a_file_that_cannot_be_edited_safely_is_left_alone(text):
    file = Path.home() / ".lldbinit"
    file.write_bytes(text)
    done = lldbinit("--install")
    assert done.returncode == 1 and "left as it is" in done.stderr and file.read_bytes() == text


def test_what_lldb_loads_is_python_3_9_and_the_standard_library():
    folders = (PACKAGE / "debug/inside", PACKAGE / "frontends/lldb_plugin")
    agents = PACKAGE / "debug/handoff/agents"
    packages = ("debug", "debug/handoff", "frontends")
    passed_through = [PACKAGE / name / "__init__.py" for name in packages]
    passed_through.append(agents.with_suffix(".py"))
    for file in [*passed_through, *(file for folder in folders for file in folder.rglob("*.py"))]:
        for node in ast.walk(ast.parse(file.read_text(), feature_version=(3, 9))):
            if isinstance(node, ast.ImportFrom) and node.level:
                source = file.parents[node.level - 1].joinpath(*(node.module or "").split("."))
                assert any(map(source.is_relative_to, (*folders, agents))), file
            elif isinstance(node, ast.Import | ast.ImportFrom):
                name = getattr(node, "module", None) or node.names[0].name
                assert name.partition(".")[0] in {*sys.stdlib_module_names, "lldb"}, file


def test_the_command_line_and_the_bridge_load_without_the_acp_extra():
    code = (
        "import sys; sys.modules['acp'] = None; "
        f"import {PACKAGE.name}.frontends.lldb_bridge; "
        f"from {PACKAGE.name}.frontends.cli.main import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", code, "--help"], capture_output=True, text=True)
    assert done.returncode == 0 and "lldbinit" in done.stdout, done.stderr
