"""The tutorial, the demo and the iOS example, on a stand-in Mac that has nothing set up."""

import contextlib
import re
import shlex
import subprocess
import sys

from click.testing import CliRunner

from amplifier_module_tool_device_debugger.frontends.cli.main import cli
from amplifier_module_tool_device_debugger.tools.openstep import parse_openstep
from support.agent import ROOT
from support.example_mac import EXAMPLE, example_mac  # noqa: F401 (a fixture)

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
README = (ROOT / "README.md").read_text()


def squeezed(text):
    return " ".join(text.replace("\\\n", " ").split())


def replay(session):
    """Run each command, and find the lines that are shown in its output, in order."""
    for exchange in session.replace("\\\n", "").split("$ ")[1:]:
        command, *shown = exchange.splitlines()
        done = CliRunner(catch_exceptions=False).invoke(cli, shlex.split(command)[1:])
        assert done.exit_code == shown[0].startswith("Failed"), done.output
        printed = map(squeezed, done.output.splitlines())
        for line in shown:
            pattern = ".*".join(map(re.escape, squeezed(line).split("...")))
            assert any(re.fullmatch(pattern, each) for each in printed), (line, done.output)


def test_the_tutorial_passes_from_a_cold_mac(example_mac):  # noqa: F811
    source = example_mac.folder / "Weather/City.swift"
    with contextlib.chdir(example_mac.folder):
        for kind, block in re.findall(r"^```(console|diff)\n(.*?)^```", TUTORIAL, re.M | re.S):
            if kind == "console":
                replay(block)
            else:
                old, new = (line[1:] for line in block.splitlines())
                source.write_text(source.read_text().replace(old, new))
    assert sum("build" in argv for argv in example_mac.stand_ins.calls("xcodebuild")) == 2
    assert not example_mac.phone.launches()


def test_the_readme_and_the_workflow_repeat_the_tutorial():
    reply = re.search(r"^```console\n(.*?)^```", README, re.M | re.S)
    failure, proof = reply[1].split("$ $EDITOR Weather/City.swift\n")
    assert failure in TUTORIAL and proof in TUTORIAL
    assert README.count("\n", 0, reply.end()) < 25
    command = squeezed(re.search(r'device-debugger verify --goal "A city.*\n.*', README)[0])
    assert command in squeezed(TUTORIAL)
    assert command in squeezed((ROOT / ".github/workflows/selftest.yml").read_text())


def test_the_demo_runs_both_examples(example_mac, tmp_path, monkeypatch):  # noqa: F811
    # A reverse lookup stalls on some Macs. Here it would end the shop.
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\nif sys.argv[0] == 'shop.py':\n    import socket; socket.getfqdn = None\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    argv = [sys.executable, ROOT / "examples/demo.py"]
    done = subprocess.run(argv, capture_output=True, text=True, timeout=230)
    assert (done.returncode, done.stdout.count("As intended")) == (0, 2), done.stdout
    assert "showing Oslo: 52 F" in done.stdout and done.stdout.count("Proved:") == 2
    assert len(re.findall(r"^  run +r", done.stdout, re.MULTILINE)) == 2  # both were recorded


def test_the_project_file_is_whole_and_compiles_every_source():
    text = (EXAMPLE / "Weather.xcodeproj/project.pbxproj").read_text()
    objects = parse_openstep(text)["objects"]
    ids = re.findall(r"\b[0-9A-F]{24}\b", text)
    assert set(ids) == objects.keys() and all(ids.count(each) > 1 for each in objects)
    [phase] = [each for each in objects.values() if each["isa"] == "PBXSourcesBuildPhase"]
    compiled = {objects[objects[file]["fileRef"]]["path"] for file in phase["files"]}
    assert compiled == {file.name for file in (EXAMPLE / "Weather").iterdir()}
    scheme = next(EXAMPLE.rglob("*.xcscheme")).read_text()
    assert {objects[each]["isa"] for each in re.findall(r"[0-9A-F]{24}", scheme)} == {
        "PBXNativeTarget"
    }
