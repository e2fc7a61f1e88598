import json

import pytest

from amplifier_module_tool_device_debugger.tools.xcode.cocoapods import glob_matcher, source_globs

PODSPEC = """Pod::Spec.new do |s|
  # s.source_files = 'Old/*'
  s.source_files = 'Sources/**/*.{swift,h}',
                   "Extra"
  s.subspec('UI') { |ui| ui.resource_bundles = { 'Kit' => ['Assets/*.png'] }
  }
end
"""


@pytest.fixture
def pods(xcode):
    xcode.write("Podfile", "pod 'Kit', :path => 'Kit'\n")
    xcode.write("Kit/Kit.podspec", PODSPEC)
    xcode.write("Kit/Sources/One.swift", "")
    xcode.write(".gitignore", "Pods/\n")
    xcode.commit()
    return lambda: len(xcode.stand_ins.calls("pod"))


def check(agent, name):
    return next(found for found in agent.ok("doctor")["checks"] if found["name"] == name)


def test_pods_are_installed_once_for_each_change_of_files(agent, xcode, pods):
    assert "Ran pod install" in agent.ok("build")["notes"][0]
    assert xcode.runs()[0][0] == "-workspace"
    assert not agent.ok("changes")["needs_build"]

    xcode.write("Kit/Sources/One.swift", "edited")
    xcode.write("Kit/Example/Demo.swift", "outside the globs")
    xcode.write("Kit/Example/Podfile", "not the container's own")
    assert not agent.ok("changes")["needs_pod_install"]

    added = xcode.write("Kit/Sources/Deep/Two.swift", "")
    assert "Two.swift was added" in agent.ok("changes")["summary"]
    xcode.edit('#error("a failed build does not undo the install")')
    for _ in range(2):
        agent.fails("build_failed", "build")
    assert pods() == 2
    added.unlink()
    assert "Two.swift was removed" in agent.ok("changes")["summary"]


def test_a_stale_sandbox_is_installed_unless_that_is_turned_off(agent, xcode, pods):
    agent.ok("build")
    xcode.write("Pods/Manifest.lock", "PODS: []\n")
    reply = agent.fails("build_failed", "build", install_pods=False)
    assert (reply["cause"], pods()) == ("pods", 1) and "skipped" in reply["notes"][0]
    assert "differs from Pods/Manifest.lock" in agent.ok("build")["notes"][0]


def test_a_failed_install_stops_the_build(agent, xcode):
    xcode.write("Podfile", "pod 'NoSuchPod'\n")
    reply = agent.fails("build_failed", "build")
    assert reply["cause"] == "pods" and "NoSuchPod" in reply["errors"][0]["message"]
    assert not xcode.runs()


def test_doctor_checks_git_and_cocoapods(agent, xcode, pods, project):
    assert "1.16.2" in check(agent, "cocoapods")["detail"]
    (xcode.stand_ins.root / "bin/pod").write_text("#!/bin/sh\necho no ruby; exit 1\n")
    (project / ".git/index").write_text("damaged")
    statuses = {found["name"]: found["status"] for found in agent.ok("doctor")["checks"]}
    assert (statuses["git"], statuses["cocoapods"]) == ("warn", "fail")


def test_podspecs_are_read_without_being_run(tmp_path):
    ruby, plain = tmp_path / "Kit.podspec", tmp_path / "Kit.podspec.json"
    ruby.write_text(PODSPEC)
    is_source = glob_matcher(source_globs(ruby))
    files = ["Sources/A.swift", "Sources/a/b/B.h", "Extra/C.m", "Assets/d.png"]
    others = ["Sources/A.m", "Old/A.swift", "Assets/deep/d.png"]
    assert list(filter(is_source, files + others)) == files
    ruby.write_text('s.source_files = sources_for("ios")')
    assert source_globs(ruby) is None
    plain.write_text(json.dumps({"name": "Kit", "subspecs": [{"source_files": ["A/*"]}]}))
    assert source_globs(plain) == ["A/*"]
