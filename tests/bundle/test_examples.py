"""The examples that are not whole calls: flows, checks, settings and references to help."""

import json
import re
from pathlib import Path

import pytest

from amplifier_module_tool_device_debugger.flows.document import Document
from amplifier_module_tool_device_debugger.flows.flow import read_flow
from amplifier_module_tool_device_debugger.operations import help, single_tool
from amplifier_module_tool_device_debugger.operations.dispatch import parse_call
from amplifier_module_tool_device_debugger.operations.registry import operations
from support.agent import ROOT

TOPICS = {page.stem: page.read_text() for page in Path(help.__file__).parent.glob("topics/*.md")}
PAGES = {
    str(page.relative_to(ROOT)): page.read_text()
    for pattern in ("README.md", "agents/*.md", "context/*.md", "docs/*.md", "modes/*.md")
    for page in ROOT.glob(pattern)
    if page.name != "migrating.md"  # half of it is other tools' syntax
}
PROSE = "\n".join([*TOPICS.values(), *PAGES.values(), single_tool.description()])


def blocks(language, text=PROSE):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def test_every_flow_that_is_shown_can_be_read(project):
    flows = [text for text in blocks("yaml") if re.search("^steps:", text, re.M)]
    assert flows
    for text in [*flows, TOPICS["flow_files"].split("\n\n")[1]]:
        (project / "a.flow.yaml").write_text(text)
        document = Document(project / "a.flow.yaml", "a.flow.yaml")
        assert read_flow(document, operations(), {"PASSWORD": "hunter2"}).steps


def test_the_settings_that_are_shown_load(agent, project):
    for text in blocks("jsonc", PAGES["docs/settings.md"]) or pytest.fail("no example"):
        (project / ".device-debugger.json").write_text(text)
        (check,) = [c for c in agent.ok("doctor")["checks"] if c["name"] == "settings"]
        assert check["status"] == "ok" and "Defaults" not in check["detail"]


def test_the_checks_on_command_lines_are_valid():
    checks = re.findall(r"--expect '(\{.*?\})'", PROSE)
    assert checks
    for check in checks:
        parse_call({"operation": "run", "expect": [json.loads(check)]})


def test_the_selectors_that_help_shows_are_valid():
    selectors = re.findall(r"\{.*\}", TOPICS["selectors"])
    assert selectors
    for selector in selectors:
        parse_call({"operation": "find", "selector": json.loads(selector)})


def test_every_topic_that_is_referred_to_exists():
    topics = set(re.findall(r"topic=([a-z_]+)", PROSE))
    assert topics
    for topic in topics:
        help.help_on(topic)


def test_a_parameter_written_after_an_operation_is_one_of_its_own():
    known = operations()
    shorthand = rf"\b({'|'.join(known)})(?: with)? ([a-z_]+)="
    pairs = set(re.findall(shorthand, PROSE))
    assert pairs
    assert not {pair for pair in pairs if pair[1] not in known[pair[0]].input.model_fields}


def test_help_names_only_parameters_that_exist():
    named = set(re.findall(r"(?<![\w-])([a-z_]+)=", "\n".join(TOPICS.values())))
    assert named - {"stale"} <= single_tool.input_schema()["properties"].keys()  # a reply's field
