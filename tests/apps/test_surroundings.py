import pytest

from support.agent import is_alive
from support.simulator import BUNDLE_ID


def test_a_permission_change_ends_the_app_and_is_no_crash(agent, simulator):
    pid = simulator.launch(agent)["pid"]
    assert "terminated" not in agent.ok("permissions", action="grant", service="location")
    assert is_alive(pid)
    assert agent.ok("permissions", action="revoke", service="photos_add")["terminated"] is True
    status = agent.ok("status")
    assert "terminated (a permission changed)" in status["summary"] and "crash" not in status
    assert simulator.get("privacy")[f"{BUNDLE_ID} photos-add"] == "revoke"


@pytest.mark.parametrize(
    ("service", "named"), [("bluetooth", "camera"), ("notifications", "Allow")]
)
def test_an_unknown_permission_is_refused_by_name(agent, service, named):
    reply = agent.fails("invalid_input", "permissions", action="grant", service=service)
    assert service in reply["summary"] and named in reply["summary"]


def test_the_pasteboard_keeps_text_as_it_is(agent, simulator):
    text = "--help 日本語 $(id)\n"
    agent.ok("pasteboard", text=text)
    assert agent.ok("pasteboard")["text"] == text
    agent.ok("pasteboard", text="")
    assert simulator.get("pasteboard") == ""


def test_a_copy_that_writes_nothing_is_noticed(agent, simulators, simulator, stand_ins):
    agent.ok("pasteboard", text="old")
    simulators.fault("pbcopy")
    agent.fails("mismatch", "pasteboard", text="new")
    stand_ins.install("devicectl", on_path=False)
    agent.ok("pasteboard", text="new")
    assert simulator.get("pasteboard") == "new"


def test_add_media_checks_every_file_first(agent, simulator, project):
    (project / "-a cat.jpg").touch()
    agent.fails("not_found", "add_media", paths=["-a cat.jpg", "dog.jpg"])
    agent.ok("add_media", paths="-a cat.jpg")
    assert simulator.get("media") == [str(project / "-a cat.jpg")]


def test_configure_sets_and_reads_back(agent, simulator):
    looks = {"appearance": "dark", "text_size": "accessibility-large", "increase_contrast": False}
    bar = {"time": "9:41", "battery_level": 0, "operator_name": "-none"}
    agent.ok("configure", location="-33.86, 151.2", status_bar=bar, **looks)
    assert agent.ok("configure")["settings"].items() >= looks.items()
    assert simulator.get("location") == "-33.8600000,151.2000000"
    assert simulator.get("status_bar") == {
        "--time": "9:41",
        "--batteryLevel": "0",
        "--operatorName": "-none",
    }
    agent.ok("configure", location="clear", status_bar={})
    assert (simulator.get("location"), simulator.get("status_bar")) == (None, {})


def test_configure_says_what_took_before_a_failure(agent, simulators, simulator):
    simulators.fault("content_size", "small")
    reply = agent.fails("mismatch", "configure", appearance="dark", text_size="small")
    assert reply["settings"] == {"appearance": "dark"}
    simulators.fault("override")
    agent.fails("tool_failed", "configure", status_bar={"time": "9:41"})


@pytest.mark.parametrize(
    "call", [{"location": "91,0"}, {"location": "51,5 0,1"}, {"status_bar": {"wifi_bars": 4}}]
)
def test_bad_settings_are_refused(agent, call):
    agent.fails("invalid_input", "configure", **call)


def test_apps_and_uninstall(agent, simulators, simulator):
    simulator.install(name="Météo 🌧", bundle_id="org.example.a")
    pid = simulator.launch(agent)["pid"]
    assert agent.ok("apps")["apps"] == [
        {"bundle_id": BUNDLE_ID, "name": "Weather", "version": "1.0", "build": "1", "pid": pid},
        {"bundle_id": "org.example.a", "name": "Météo 🌧", "version": "1.0", "build": "1"},
    ]
    assert agent.ok("apps", query="settings")["apps"][0]["system"] is True
    agent.fails("tool_failed", "uninstall", bundle_id="com.apple.Preferences", confirm=True)
    agent.ok("uninstall", bundle_id=BUNDLE_ID, confirm=True)
    assert "terminated (it was uninstalled)" in agent.ok("status")["summary"]
    agent.fails("not_found", "uninstall", bundle_id=BUNDLE_ID, confirm=True)


def test_a_simulator_that_is_shut_down_says_to_boot(agent, simulators):
    simulators.add(state="Shutdown")
    assert "boot" in agent.fails("not_ready", "apps")["error"]["hint"]
