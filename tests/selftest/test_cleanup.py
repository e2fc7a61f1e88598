import json
import os
import shutil
import signal
import subprocess

import pytest

from support.agent import CLI, eventually

HEADER = "An error was encountered processing the command (domain=NSPOSIXErrorDomain, code=60):\n"


def test_the_simulator_is_deleted_after_a_failed_boot(mac):
    mac.simulators.fault("bootstatus", stderr=f"{HEADER}launchd failed to respond", exit_code=60)
    mac.run("--only", "images")
    assert "launchd failed to respond" in mac.having("did not hold")["simctl.boot"]
    assert mac.having("held") == {} and mac.leftovers() == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_the_simulator_is_deleted_after_an_interruption(mac, number):
    mac.simulators.fault("getenv", hang=True)
    child = mac.start("--json", "--only", "images")
    eventually(lambda: mac.simulators.calls("getenv"), 60)
    assert len(mac.leftovers()) == 1
    child.send_signal(number)
    assert mac.finish(child)["error"]["code"] == "cancelled"
    assert mac.results["simctl.boot"] == "held" and mac.results["images.scale"] == "not checked"
    assert mac.leftovers() == [] and "getenv" in mac.evidence()


def test_a_simulator_that_stays_is_reported_and_the_next_run_deletes_it(mac):
    mac.simulators.fault("bootstatus", stderr=HEADER, exit_code=60)
    mac.simulators.fault("delete", times=1)
    reply = mac.run("--only", "images")
    [name] = mac.leftovers()
    assert reply["error"]["hint"] == f"Run: xcrun simctl delete {name}"

    assert mac.run()["error"]["code"] == "invalid_input"  # the evidence is never overwritten
    shutil.rmtree(mac.output)
    mac.run("--only", "images")
    assert mac.leftovers() == []


def test_an_unknown_model_is_named(mac):
    reply = mac.run("--device-type", "iPhone 71")
    assert "no device type iPhone 71" in reply["summary"] and "iPhone 17" in reply["candidates"]
    assert mac.having("held") == {} and mac.leftovers() == []


@pytest.mark.parametrize("tools", [[], ["xcrun"]], ids=["no xcrun", "command line tools only"])
def test_without_xcode_it_says_so(project, stand_ins, tools):
    stand_ins.install(*tools)
    env = os.environ | {"PATH": str(stand_ins.root / "bin")}
    done = subprocess.run([CLI, "selftest", "--json"], cwd=project, env=env, capture_output=True)
    assert done.returncode == 1 and not any(project.iterdir())
    assert "needs a Mac with Xcode" in json.loads(done.stdout)["summary"]


def test_an_unaccepted_licence_is_named_in_its_newer_wording(mac, agent):
    said = "You have not agreed to the Xcode and Apple SDKs license. You must agree to the license"
    mac.simulators.fault("list", stderr=said, exit_code=69)
    assert "-license accept" in mac.run()["error"]["hint"]
    agent.fails("not_ready", "create_sim", name="New", device_type="iPhone 17")
