import shlex

import pytest

from support.agent import Agent
from support.xcode_project import XcodeProject


def test_a_project_in_ios_is_found_from_anywhere_in_the_repository(project, stand_ins):
    xcode = XcodeProject(project, stand_ins, within="ios")
    (project / "src/screens").mkdir(parents=True)
    Agent(project / "src/screens").ok("build")
    assert xcode.runs()[0][:2] == ["-project", str(xcode.container)]
    assert not Agent(project / "ios/Weather").ok("changes")["needs_build"]


def test_the_one_scheme_that_builds_an_app_is_the_default(agent, project, stand_ins):
    xcode = XcodeProject(project, stand_ins, name="Suite")
    xcode.set_targets({"Kit": "framework", "Weather": "application"})
    assert agent.ok("build")["build"]["scheme"] == "Weather"
    assert "app_path" not in agent.ok("build", scheme="Kit")
    assert "Weather?" in agent.fails("not_found", "build", scheme="weathr")["error"]["hint"]

    for name in ("Staging", "Production"):
        xcode.share_scheme(name)
    assert agent.fails("ambiguous", "build")["candidates"] == ["Production", "Staging"]


def test_several_projects_are_ambiguous_and_none_is_not_found(agent, xcode, project, tmp_path):
    xcode.write("Other.xcodeproj/project.pbxproj", "")
    assert len(agent.fails("ambiguous", "changes")["candidates"]) == 2
    agent.ok("changes", project="Weather.xcodeproj")
    agent.fails("not_found", "changes", project=str(tmp_path / "home"))
    agent.configure(workspace="Gone.xcworkspace")
    assert "Gone" in agent.fails("not_found", "changes")["summary"]


def test_a_generated_project_is_not_rebuilt_for_being_generated_again(agent, xcode, tmp_path):
    spec = xcode.container.rename(tmp_path / "spec")
    xcode.write(".gitignore", "*.xcodeproj\n")
    xcode.commit()
    generate = f"rm -rf Weather.xcodeproj && cp -R {shlex.quote(str(spec))} Weather.xcodeproj"
    agent.configure(pre_build=generate)
    assert [agent.ok("build")["build"]["rebuilt"] for _ in range(2)] == [True, False]
    agent.configure(pre_build="echo bad spec; exit 3")
    assert agent.fails("build_failed", "build")["output"].endswith("bad spec")


@pytest.mark.parametrize("derived_data", [".", "README.md"])
def test_derived_data_cannot_be_the_project(agent, xcode, derived_data):
    agent.fails("invalid_input", "build", derived_data=derived_data)
