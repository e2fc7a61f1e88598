import json
import os
import shutil
import subprocess
from pathlib import Path

from support.agent import CLI
from support.xcode_project import XcodeProject, git


def changed(agent, **parameters):
    reply = agent.ok("changes", **parameters)
    assert reply["needs_build"] == bool(reply.get("reasons"))
    return reply.get("files", reply.get("reasons"))


def test_edits_count_until_they_are_undone(agent, xcode):
    xcode.edit("print(1)")
    assert changed(agent) == ["there is no finished build to reuse"]
    agent.ok("build")
    assert not changed(agent)

    before = xcode.source.stat()
    xcode.edit("print(2)")  # already dirty, and the same size and time
    os.utime(xcode.source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert changed(agent) == ["Weather/main.swift"]
    xcode.edit("print(1)")
    assert not changed(agent)

    added = xcode.write("Weather/New folder/été.png", "")
    assert changed(agent) == ["Weather/New folder/été.png"]
    added.unlink()
    xcode.source.unlink()
    assert changed(agent) == ["Weather/main.swift"]


def test_commits_and_branches_count_but_a_readme_does_not(agent, xcode, project):
    agent.ok("build")
    xcode.write("README.md", "More words")
    assert not changed(agent)
    xcode.commit()
    assert not changed(agent)
    git(project, "checkout", "-q", "-b", "other")
    xcode.edit("print('other')")
    xcode.commit()
    assert changed(agent) == ["Weather/main.swift"]
    agent.ok("build")
    git(project, "checkout", "-q", "main")
    assert changed(agent) == ["Weather/main.swift"]


def test_prose_that_the_app_ships_counts(agent, xcode):
    xcode.set_targets({"Weather": "application"}, "B /* README.md in Resources */ = {isa = X; };")
    agent.ok("build")
    xcode.write("README.md", "Shown in the app")
    xcode.write("Weather/Help.md", "So is this")
    assert changed(agent) == ["README.md", "Weather/Help.md"]


def test_inputs_that_git_does_not_report(agent, xcode, project, tmp_path):
    outside = tmp_path / "Shared"
    outside.mkdir()
    package = 'P = {isa = XCLocalSwiftPackageReference; relativePath = "../Shared"; };'
    xcode.set_targets({"Weather": "application"}, package)
    xcode.write(".gitignore", "Secrets.xcconfig\nGenerated/\n*.log\nxcuserdata/\n")
    names = ["Generated/Keys.swift", "Local.xcconfig", "Secrets.xcconfig"]
    for name in names:
        xcode.write(name, "old")
    xcode.commit()
    agent.ok("build")
    git(project, "update-index", "--assume-unchanged", "Local.xcconfig")
    xcode.write("run.log", "noise")
    xcode.write("Weather.xcodeproj/xcuserdata/me/state", "noise")
    for name in names:
        xcode.write(name, "new")
    (outside / "Cart.swift").write_text("new")
    assert sorted(changed(agent)) == [str(outside / "Cart.swift"), *names]


def test_a_submodule_counts(agent, xcode, project, tmp_path):
    library = tmp_path / "library"
    library.mkdir()
    (library / "Lib.swift").write_text("one")
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        git(library, *words)
    git(project, "submodule", "add", str(library), "Lib")
    xcode.commit()
    xcode.write("Lib/Lib.swift", "two")
    agent.ok("build")
    assert not changed(agent)
    xcode.write("Lib/Lib.swift", "six")
    assert changed(agent) == ["Lib/Lib.swift"]
    git(project / "Lib", "commit", "-qam", "Move on")
    assert changed(agent) == ["Lib/Lib.swift"]


def test_choices_xcode_and_the_product_count(
    agent, xcode, simulator, simulators, tmp_path, monkeypatch
):
    monkeypatch.setenv("DEVICE_DEBUGGER_TRUST_PROJECT", "true")
    version = tmp_path / "Xcode.app/Contents/version.plist"
    version.parent.mkdir(parents=True)
    version.write_text("26.4")
    agent.configure(developer_dir=str(tmp_path / "Xcode.app"))
    app = Path(agent.ok("build")["app_path"])
    other = simulators.add("iPad", state="Shutdown")
    assert changed(agent, scheme="Other") == ["the scheme changed"]
    assert changed(agent, configuration="Release") == ["the configuration changed"]
    assert changed(agent, target=other.udid) == ["the destination changed"]
    assert changed(agent, build_args="A=1") == ["the list of build_args changed"]
    assert not changed(agent, scheme="Weather", target=simulator.udid)
    version.write_text("26.5.1")
    shutil.rmtree(app)
    assert changed(agent) == ["the Xcode version changed", "the built app was deleted or altered"]


def test_another_process_remembers_the_build(agent, xcode, project):
    agent.ok("build")
    printed = subprocess.run([CLI, "changes", "--json"], cwd=project, capture_output=True).stdout
    assert json.loads(printed)["needs_build"] is False


def test_without_git_it_always_builds(agent, project, stand_ins):
    xcode = XcodeProject(project, stand_ins, in_git=False)
    agent.ok("build")
    assert "not in a git repository" in changed(agent)[0]
    agent.ok("build")
    assert len(xcode.runs()) == 2


def test_a_broken_repository_means_building(agent, xcode, project):
    agent.ok("build")
    (project / ".git/index").write_text("damaged")
    assert "git status failed" in changed(agent)[0]


def test_a_scheme_that_is_not_shared_counts(agent, xcode):
    name = "Weather.xcodeproj/xcuserdata/me.xcuserdatad/xcschemes/Weather.xcscheme"
    scheme = '<Scheme><LaunchAction buildConfiguration="{}"/></Scheme>'
    xcode.write(name, scheme.format("Debug"))
    agent.ok("build")
    assert not changed(agent, scheme="Weather")
    xcode.write(name, scheme.format("Release"))
    assert changed(agent, scheme="Weather") == ["the private scheme changed"]
