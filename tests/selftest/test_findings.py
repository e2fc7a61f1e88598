import json
from pathlib import Path

import pytest

from amplifier_module_tool_device_debugger.manage.selftest.groups import BEYOND_REACH, GROUPS
from support import standins
from support.agent import ROOT
from support.needs import need_program
from support.reports import reports_folder
from support.resident import lasting_boots, need_library
from support.screens import install_axe, install_idb
from support.xcode_project import XcodeProject


def test_the_manual_lists_every_group_and_all_that_cannot_be_checked():
    page = (ROOT / "docs/selftest.md").read_text()
    names = [*GROUPS, *(finding.check for finding in BEYOND_REACH)]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_everything_that_can_be_checked_holds_of_the_stand_ins(mac, stand_ins, project):
    need_program("git")
    install_axe(stand_ins)
    settings = '{"ssh_host": "127.0.0.1"}'  # which selftest must ignore
    XcodeProject(project / "app", stand_ins).write(".device-debugger.json", settings)
    (stand_ins.root / "bin/ssh").write_text("#!/bin/sh\nexit 255\n")
    (stand_ins.root / "bin/ssh").chmod(0o755)
    reply = mac.run("--project", "app")
    assert mac.having("did not hold") == {}
    needs_idb = {"screen.resident", "screen.in_app_reader"}
    assert mac.having("not checked").keys() == {each.check for each in BEYOND_REACH} | needs_idb
    assert reply["ok"] and reply["simulator"] == "iPhone-17, iOS 26.5"
    assert "inside the simulator's data folder" in mac.details["output.stdout"]
    assert mac.leftovers() == [] and not any(reports_folder().iterdir())
    assert not any(mac.own.udid in argv for argv in stand_ins.calls("simctl"))

    assert json.loads((mac.output / "results.json").read_text())["checks"] == reply["checks"]
    exchanges = list(map(json.loads, (mac.output / "exchanges.jsonl").read_text().splitlines()))
    stream = next(e for e in exchanges if e["check"] == "log.stream" and "stream" in e["argv"])
    assert "Filtering the log data" in stream["stdout"] and "probe debug" in stream["stdout"]
    for personal in ("Grace", mac.own.udid, str(Path.home()), json.dumps(str(project))[1:-1]):
        assert personal not in mac.evidence()


def test_the_screen_checks_hold_through_the_resident_driver(mac, stand_ins, monkeypatch):
    monkeypatch.setenv("DEVICE_DEBUGGER_IDB_PYTHON", need_library())
    install_idb(stand_ins)
    with lasting_boots(stand_ins):
        mac.run("--only", "screen")
    assert set(mac.results.values()) == {"held"}, mac.details
    assert mac.details["screen.tree"] == "Read through resident idb."
    assert "screen.in_app_reader" in mac.results


def test_print_that_never_arrives_does_not_hold(mac):
    mac.app_behaves("buffered")
    mac.new_simulators(output_files="as given")
    reply = mac.run("--only", "output", "--wait", "4")
    assert reply["error"]["code"] == "verification_failed"
    assert mac.having("did not hold") == {
        "output.stdout": "It never arrived: the file at the given path has 0 characters."
    }
    assert mac.details["output.stderr"] == "It arrived at the given path."
    assert mac.leftovers() == []


def test_a_log_that_differs_lost_media_and_an_app_that_dies_at_stop_do_not_hold(mac):
    mac.app_behaves("redacted", "nslog_from_the_app", "dies_with_its_files", "ignores_defaults")
    mac.simulators.fault("addmedia")
    mac.run("--only", "log", "--only", "capture", "--only", "stores")
    broken = {"log.nslog", "log.private_values", "capture.stop_keeps_app"}
    broken |= {"stores.photo", "stores.contact", "capture.language"}
    assert mac.having("did not hold").keys() == broken


def test_a_wrong_scale_does_not_hold(mac, stand_ins):
    install_axe(stand_ins)
    mac.simulators.fault("getenv", stdout="2.000000\n")
    mac.run("--only", "images")
    assert mac.having("did not hold") == {
        "images.points": "402 by 874 points at 2x, and 1206 by 2622 pixels."
    }


def test_a_driver_that_reports_success_and_delivers_nothing_does_not_hold(mac, stand_ins):
    (stand_ins.root / "bin/deaf").mkdir()
    install_axe(stand_ins)
    real = (stand_ins.root / "bin/axe").rename(stand_ins.root / "bin/deaf/axe")
    deaf = stand_ins.root / "bin/axe"
    deaf.write_text(f'#!/bin/sh\ncase $1 in describe-ui|--version) exec "{real}" "$@";; esac\n')
    deaf.chmod(0o755)
    mac.run("--only", "settings")
    assert mac.having("did not hold").keys() == {"settings.tap", "settings.type_text"}


def test_what_cannot_be_checked_says_why_in_the_table(mac):
    with standins.state("swiftc") as saved:
        saved.clear()
    child = mac.start("--only", "output", "--only", "settings")
    rows = {row.split()[0]: row for row in child.communicate()[0].splitlines() if row.strip()}
    assert child.returncode == 1
    assert "did not hold" in rows["simctl.compile_probe"]
    assert "no such module" in rows["simctl.compile_probe"]
    assert "not checked" in rows["output.stdout"]
    assert "Needs simctl.compile_probe" in rows["output.stdout"]
    assert "not checked" in rows["settings.tap"] and "Neither AXe nor idb" in rows["settings.tap"]


@pytest.mark.parametrize(
    ("words", "said"),
    [(["--only", "build"], "need --project"), (["--wait", "nan"], "--wait must")],
)
def test_bad_usage_makes_nothing(mac, words, said):
    done = mac.invoke(*words)
    assert done.exit_code == 2 and said in done.stderr
    assert not mac.output.exists() and not mac.simulators.calls("create")
