import subprocess
import sys

CALLER = """
from amplifier_module_tool_device_debugger.core.programs import run_program
from amplifier_module_tool_device_debugger.core.scope import Scope
print(run_program(Scope(), ["sh", "-c", "read answer || echo nobody"], timeout_s=30).stdout)
"""


def test_a_program_that_prompts_neither_waits_nor_reads_the_callers_input():
    """xcodebuild can ask for a password, and an MCP server's stdin is its protocol."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", CALLER], text=True, **pipes) as caller:
        assert caller.stdout.read().strip() == "nobody"
