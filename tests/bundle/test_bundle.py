"""The kernel cannot load bundle files, so their rules are checked here as text."""

import json
import re
import runpy
import subprocess
import sys
import tomllib

import click
import pytest
import yaml

from amplifier_module_tool_device_debugger.frontends.cli.main import cli
from amplifier_module_tool_device_debugger.operations import single_tool
from amplifier_module_tool_device_debugger.operations.dispatch import parse_call
from amplifier_module_tool_device_debugger.operations.registry import operations
from support.agent import ROOT

BEHAVIOR = yaml.safe_load((ROOT / "behaviors/device-debugger.yaml").read_text())
PAGES = [ROOT / "README.md"] + [
    page
    for folder in ("agents", "context", "docs", "modes")
    for page in (ROOT / folder).glob("*.md")
]


def front_matter(page):
    return yaml.safe_load(page.read_text().split("---\n")[1])


def test_the_bundle_leads_to_the_module():
    bundle = yaml.safe_load((ROOT / "bundle.yaml").read_text())
    assert bundle["bundle"]["name"] == "device-debugger" and not (ROOT / "bundle.md").exists()
    assert bundle["includes"] == [{"bundle": "device-debugger:behaviors/device-debugger"}]
    (tool,) = BEHAVIOR["tools"]
    module = tomllib.loads((ROOT / "behaviors" / tool["source"] / "pyproject.toml").read_text())
    assert tool["module"] in module["project"]["entry-points"]["amplifier.modules"]
    assert (
        module["project"]["version"] == bundle["bundle"]["version"] == BEHAVIOR["bundle"]["version"]
    )


def test_the_root_is_not_a_distribution():
    assert tomllib.loads((ROOT / "pyproject.toml").read_text()).keys() == {"tool"}


def test_every_agent_is_included_and_says_when_to_delegate():
    agents = {page.stem: front_matter(page) for page in (ROOT / "agents").glob("*.md")}
    assert set(BEHAVIOR["agents"]["include"]) == {f"device-debugger:{name}" for name in agents}
    for name, matter in agents.items():
        assert matter["meta"]["name"] == name and len(matter["meta"]["description"].split()) > 100
        assert "general" in matter["model_role"]


def test_the_awareness_file_is_small_and_has_no_mentions():
    assert BEHAVIOR["context"]["include"] == ["device-debugger:context/awareness.md"]
    text = (ROOT / "context/awareness.md").read_text()
    assert len(text) < 500 * 3.5  # prose runs to about four characters a token
    assert "@device-debugger" not in text  # they do not expand in an included file


def test_the_slash_command():
    mode = front_matter(ROOT / "modes/device-debug.md")["mode"]
    assert (mode["name"], mode["default_action"]) == ("device-debug", "allow")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_mentions_links_and_calls_are_real(page):
    text = page.read_text()
    for mention in re.findall(r"@device-debugger:(\S+\.md)", text):
        assert (ROOT / mention).is_file()
    for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / link).exists()
    for start in re.finditer(r'\{"operation"', text):
        parse_call(json.JSONDecoder().raw_decode(text, start.start())[0])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_command_lines_name_real_commands_and_flags(page):
    text = page.read_text().replace("\\\n", " ")
    for name, rest in re.findall(
        r"(?:^|`|\$\(|=\w+ )device-debugger ([a-z_]+)([^`\n#]*)", text, re.M
    ):
        command = cli.get_command(click.Context(cli, resilient_parsing=True), name)
        assert command, name
        flags = {flag for parameter in command.params for flag in parameter.opts}
        assert set(re.findall(r" (--[a-z-]+)", rest.partition(" -- ")[0])) <= flags, (name, rest)


def test_the_schema_is_flat_whole_and_small():
    schema = single_tool.input_schema()
    assert schema.keys() == {"type", "properties", "required"}
    for operation in operations().values():
        assert operation.input.model_fields.keys() <= schema["properties"].keys()
    for name, parameter in schema["properties"].items():
        assert parameter.keys() <= {"type", "items", "enum", "description"}
        assert ("items" in parameter) == (parameter["type"] == "array"), name
    assert len(single_tool.description()) + len(json.dumps(schema)) <= single_tool.MAX_BYTES


def test_generated_files_are_current():
    generated = runpy.run_path(str(ROOT / "scripts/generate.py"))["generated_files"]()
    stale = [file.name for file, text in generated.items() if file.read_text() != text]
    assert not stale, "run `make generate`"


def test_the_demo_exposes_the_planted_bug_and_proves_its_fix():
    done = subprocess.run(
        [sys.executable, ROOT / "examples/demo.py"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Passed" in done.stdout and "ERROR coupon HALF was ignored" in done.stdout
    assert "Proved: the check fails on HEAD" in done.stdout
