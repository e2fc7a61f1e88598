import json
import subprocess
from pathlib import Path

import pytest

from amplifier_module_tool_device_debugger.build.builder import project_builder
from amplifier_module_tool_device_debugger.build.models import BuildOptions
from amplifier_module_tool_device_debugger.build.products import app_at
from amplifier_module_tool_device_debugger.core.errors import DebuggerError
from amplifier_module_tool_device_debugger.core.models import Request
from amplifier_module_tool_device_debugger.operations.dispatch import open_call
from amplifier_module_tool_device_debugger.targets.target import Target
from support import standins
from support.agent import store_root

PHONE = Target("00008140-000A1B2C3D4E5F60", "Phone", "device", "iOS 26.5", "connected")
SIMULATOR = Target("0A1B", "iPhone 17", "simulator", "iOS 26.5", "Booted")


def output_of(reply):
    executable = Path(reply["app_path"], "Weather")
    return subprocess.run([executable], capture_output=True, text=True, check=True).stdout


def build_for_phone(agent):
    builder = project_builder(open_call(agent.caller, Request(), 60))
    return builder.build_app(BuildOptions(), PHONE, force=False)


def test_a_build_names_its_product_and_is_not_repeated(agent, xcode, stand_ins):
    xcode.edit('#warning("tidy up")\nprint("one")')
    first = agent.ok("build")
    assert output_of(first) == "one\n"
    assert Path(first["app_path"]).is_relative_to(store_root())
    assert first["warnings"] == [
        {"file": "Weather/main.swift", "line": 1, "column": 1, "message": "tidy up"}
    ]
    named = {"scheme": "Weather", "bundle_id": "com.example.weather", "version": "1.0 (1)"}
    assert named.items() <= first["build"].items()

    calls = stand_ins.calls("xcodebuild")
    assert agent.ok("build")["build"] == first["build"] | {"rebuilt": False}
    assert stand_ins.calls("xcodebuild") == calls

    assert agent.ok("build", force=True)["build"]["id"] != first["build"]["id"]
    assert len(xcode.runs("-list")) == 1

    agent.ok("clean")
    assert not Path(first["app_path"]).exists()
    assert agent.ok("changes")["needs_build"]


def test_an_error_comes_once_with_its_source_and_the_failure_is_not_reused(agent, xcode):
    agent.ok("build")
    xcode.edit("print('fine')\nlet broken = 1\n")
    reply = agent.fails("build_failed", "build")
    assert (reply["succeeded"], reply["cause"]) == (False, "compile")
    [error] = reply["errors"]
    assert (error["file"], error["line"], error["source"]) == (
        "Weather/main.swift",
        2,
        "let broken = 1",
    )
    assert agent.ok("details", id=reply["details"], grep="BUILD FAILED")["lines"]
    agent.fails("build_failed", "build")


def test_many_errors_make_a_small_reply_unless_more_is_asked_for(agent, xcode, simulators):
    simulators.add("iPhone 17", "Booted")
    xcode.edit("".join(f'#error("{n} {"long words " * 30}")\n' for n in range(12)))
    reply = agent.fails("build_failed", "build")
    assert len(json.dumps(reply)) <= 2500 and reply["errors"][0]["line"] == 1
    assert reply["left_out"]["errors"].endswith("of 12 items")
    launch = agent("verify", goal="It starts", expect=[{"log": "ready"}])
    assert launch["error"]["code"] == "build_failed" and len(json.dumps(launch)) <= 2500
    assert len(agent("build", limit=12, max_bytes=20_000)["errors"]) == 12


def test_one_set_of_arguments_serves_the_build_and_the_lookup(agent, xcode, project):
    """A configuration that only the build heeded would launch the stale Debug product."""
    xcode.edit("print(CONFIGURATION)")
    agent.ok("build")
    settings = {"configuration": "Release", "derivedData": "out", "theirOwnKey": 1}
    (project / ".xcodebug.json").write_text(json.dumps(settings | {"workspace": "Weather"}))
    reply = agent.ok("build", build_args="MARKETING_VERSION=2.1 -quiet")
    assert output_of(reply) == "Release\n"
    assert (reply["build"]["configuration"], reply["build"]["version"]) == ("Release", "2.1 (1)")
    assert Path(reply["app_path"]).is_relative_to(project / "out")
    assert xcode.runs("build")[-1][:-1] == xcode.runs("-showBuildSettings")[-1][:-2]
    assert not agent.ok("changes", build_args="MARKETING_VERSION=2.1 -quiet")["needs_build"]


def test_a_configuration_that_xcodebuild_would_pass_over_is_refused(agent, xcode):
    reply = agent.fails("not_found", "build", configuration="Relase")
    assert "Release?" in reply["error"]["hint"]
    assert not xcode.runs()


@pytest.mark.parametrize(
    "words",
    ["-configuration Release", "-destination x", "archive", "-dry-run", "-showBuildSettings"],
)
def test_build_args_cannot_redirect_the_build(agent, xcode, words):
    assert words.split()[0] in agent.fails("invalid_input", "build", build_args=words)["summary"]


def test_a_device_build_is_never_taken_for_the_simulators(agent, xcode):
    agent.configure(signing_team="ABCDE12345")
    for_phone = build_for_phone(agent)
    assert {"-allowProvisioningUpdates", "DEVELOPMENT_TEAM=ABCDE12345"} <= set(xcode.runs()[0])
    with pytest.raises(DebuggerError, match="built for iOS device") as refusal:
        app_at(Path(for_phone.path), SIMULATOR)
    assert refusal.value.code == "mismatch"

    for_simulator = app_at(Path(agent.ok("build")["app_path"]), SIMULATOR)
    assert for_simulator.key == "com.example.weather"
    # Ad-hoc signing is left alone, since the entitlements depend on it.
    assert not [word for word in xcode.runs()[1] if "SIGN" in word or "TEAM" in word]


def test_turning_signing_off_is_allowed_but_its_cost_is_named(agent, xcode):
    assert "-34018" in agent.ok("build", build_args="CODE_SIGNING_ALLOWED=NO")["notes"][0]


def test_signing_failures_say_what_to_do(agent, xcode, monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "a session")
    with pytest.raises(DebuggerError) as no_team:
        build_for_phone(agent)
    assert no_team.value.evidence["cause"] == "signing"
    assert "signing_team" in no_team.value.hint and "SSH" in no_team.value.hint

    agent.configure(signing_team="ABCDE12345")
    with xcode.state() as state:
        state["keychain_locked"] = True
    with pytest.raises(DebuggerError) as locked:
        build_for_phone(agent)
    assert locked.value.evidence["cause"] == "signing"
    assert "unlock-keychain" in locked.value.hint


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"stdout": "** BUILD SUCCEEDED **\n", "exit_code": 0}, "there is no app"),
        ({"stderr": "xcodebuild: error: Nothing to do\n", "exit_code": 0}, "Nothing to do"),
        ({"stdout": "** BUILD SUCCEEDED **\n", "exit_code": 134}, "no error message"),
    ],
)
def test_neither_a_banner_nor_an_exit_code_alone_is_success(agent, xcode, fault, said):
    xcode.fault("build", **fault)
    assert said in agent.fails("build_failed", "build")["summary"]


def test_a_failure_to_list_schemes_is_explained_as_a_builds_is(agent, xcode):
    complaint = "xcodebuild: error: Could not resolve package dependencies:\n  no such tag 9.0\n"
    xcode.fault("-list", stderr=complaint, exit_code=74)
    reply = agent.fails("build_failed", "build")
    assert reply["cause"] == "package-resolution"
    assert "no such tag" in reply["errors"][0]["message"]


def test_without_xcode_the_reply_says_so(agent, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    agent.fails("missing_tool", "build")


def test_only_a_device_build_needs_an_identity_and_it_is_missed_at_once(agent, xcode):
    with standins.state("security") as keychain:
        keychain["identities"] = []
    with pytest.raises(DebuggerError, match="No signing certificate") as refusal:
        build_for_phone(agent)
    assert refusal.value.evidence["cause"] == "signing" and not xcode.runs()
    assert "Manage Certificates" in refusal.value.hint
    agent.ok("build")


@pytest.mark.parametrize("folder", [".", "Weather", "README.md"])
def test_derived_data_cannot_hide_the_sources(agent, xcode, folder):
    assert "derived_data" in agent.fails("invalid_input", "build", derived_data=folder)["summary"]
