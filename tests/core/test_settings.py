import pytest

from amplifier_module_tool_device_debugger.core.errors import DebuggerError
from amplifier_module_tool_device_debugger.core.project import find_project
from amplifier_module_tool_device_debugger.core.settings.layers import load_settings

MESSY = """// the service
{
  "buildCommand": "make // not a comment, }", /* a
  comment */ "settle-s": "5",
  "args": ["-v", 80,],
}
"""


def loaded(project, data, name=".device-debugger.json", config=None, variables=None):
    file = project / name
    file.write_bytes(data if isinstance(data, bytes) else data.encode())
    return load_settings(config or {}, file, variables or {})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_as_people_save_it(project, encoding, newline):
    settings = loaded(project, MESSY.replace("\n", newline).encode(encoding))
    assert settings.given() == {
        "build_command": "make // not a comment, }",
        "settle_s": 5,
        "args": ["-v", "80"],
        "env": {},
    }


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{\n/* a\nb */\n"program": "x"\n"ready": "y"}', "line 5"),
        ('{\n\n"progam": "x"}', "line 3: progam is not a setting. Did you mean program?"),
        ('{\n"settleS": "long"}', "line 2: settle_s"),
        ('{\n"ready": "("}', "line 2: ready"),
        ('{"ready": "a",\n"ready": "b"}', "line 2: ready is set twice"),
        ('{"settle_s": 1,\n"settleS": 2}', "line 2: settleS and settle_s"),
        ("{\n“program”: “x”}", "straight double quotes"),
        ('{\n"home": "/elsewhere"}', "line 2: a project cannot move the store"),
        ('{"version": 2}', "line 1: version"),
        ("[]", "one JSON object"),
    ],
)
def test_a_broken_file_names_its_line(project, text, said):
    with pytest.raises(DebuggerError) as caught:
        loaded(project, text)
    assert said in f"{caught.value.message} {caught.value.hint}"


def test_layers(project):
    settings = loaded(
        project,
        '{"settle_s": 2, "quiet_s": 2, "env": {"B": "file", "C": "file"}}',
        config={
            "settle_s": 1,
            "quiet_s": 1,
            "ready_s": 1,
            "target": "",
            "env": {"A": "bundle", "B": "bundle"},
        },
        variables={"DEVICE_DEBUGGER_SETTLE_S": "3", "DEVICE_DEBUGGER_ENV": '{"C": "variable"}'},
    )
    assert (settings.settle_s, settings.quiet_s, settings.ready_s, settings.target) == (
        3,
        2,
        1,
        None,
    )
    assert settings.env == {"A": "bundle", "B": "file", "C": "variable"}


def test_a_project_can_tighten_a_guard_but_not_loosen_it(project):
    loose = '{"allow_shell": true, "approval": "allow"}'
    settings = loaded(project, loose, config={"allow_shell": False})
    assert (settings.allow_shell, settings.approval) == (False, "ask")
    settings = loaded(project, '{"allow_shell": false, "approval": "deny"}')
    assert (settings.allow_shell, settings.approval) == (False, "deny")


def test_xcodebugs_file(project):
    text = '{"device": "iPhone 17", "environment": {"A": "1"}, "itsOwnKey": 1}'
    settings = loaded(project, text, ".xcodebug.json")
    assert (settings.target, settings.env) == ("iPhone 17", {"A": "1"})
    text = '{"derivedDataPath": "cache", "xcodebuildArgs": ["A=1"]}'
    settings = loaded(project, text, ".xcodebug.json")
    assert (settings.derived_data, settings.build_args) == ("cache", ["A=1"])


def test_the_projects_root(project):
    deep = project / "app" / "Sources"
    deep.mkdir(parents=True)
    (project.parent / ".device-debugger.json").write_text("{}")  # beyond the repository
    (project / ".git").mkdir()
    assert find_project(deep, None).root == project
    (project / "app" / "App.xcodeproj").mkdir()
    assert find_project(deep, None).root == project / "app"
    (project / ".device-debugger.json").write_text("{}")
    assert (
        find_project(deep, None).root == find_project(project, "app/App.xcodeproj").root == project
    )
