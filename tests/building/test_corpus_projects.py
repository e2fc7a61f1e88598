import shutil
from pathlib import Path

import pytest

from amplifier_module_tool_device_debugger.build.products import read_bundle
from amplifier_module_tool_device_debugger.build.xcode.declarations import capabilities
from amplifier_module_tool_device_debugger.core.models import Request
from amplifier_module_tool_device_debugger.operations.dispatch import open_call
from amplifier_module_tool_device_debugger.tools.xcode.cocoapods import read_lockfile
from amplifier_module_tool_device_debugger.tools.xcode.project_files import (
    read_plist,
    workspace_members,
)
from support.needs import corpus_cases


def cases(ending):
    entries = corpus_cases("project", lambda entry: entry["file"].endswith(ending))
    return pytest.mark.parametrize(("path", "entry"), entries)


def place(path, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, destination)


@cases(".xcworkspacedata")
def test_workspaces(project, path, entry):
    place(path, project / "App.xcworkspace/contents.xcworkspacedata")
    # One inside Xcode itself is no part of the project.
    refs = [ref for ref in entry["expect"]["file_refs"] if not ref.startswith("developer:")]
    locations = [ref.partition(":")[2].removeprefix("../") for ref in refs]  # out of its group
    assert workspace_members(project / "App.xcworkspace") == [project / at for at in locations]


@cases("Podfile.lock")
def test_lockfiles(path, entry):
    lock, expect = read_lockfile(path), dict(entry["expect"])
    del expect["dependencies"]  # which nothing needs
    assert expect.pop("versions_include").items() <= lock.pods.items()
    assert expect == {
        "cocoapods": lock.cocoapods,
        "pod_entries": len(lock.pods),
        "root_pods": len({name.partition("/")[0] for name in lock.pods}),
        "external_sources": len(lock.external_sources),
    }


@cases(".contents")
def test_core_data(agent, project, path, entry):
    place(path, project / "Model.xcdatamodeld/Model.xcdatamodel/contents")
    found = {
        entity["name"]: {
            "attributes": len(entity.get("attributes", {})),
            "relationships": entity.get("relationships", {}),
            **({"parent": entity["parent"]} if "parent" in entity else {}),
        }
        for entity in agent.ok("inspect", what="data_model")["entities"]
    }
    assert found == entry["expect"]["entities"]


@cases(".entitlements")
def test_entitlements(agent, path, entry):
    call = open_call(agent.caller, Request(), 60)
    reply = capabilities(call, {"CODE_SIGN_ENTITLEMENTS": str(path)})
    assert reply.entitlements == entry["expect"]["entitlements"]


@cases("Info.plist")
def test_info_plists(agent, project, path, entry):
    expect = entry["expect"]
    assert expect["values"].items() <= read_plist(path).items()
    reply = capabilities(open_call(agent.caller, Request(), 60), {"INFOPLIST_FILE": str(path)})
    assert reply.url_schemes == expect["url_schemes"]
    assert list(reply.usage_descriptions) == expect["usage_description_keys"]
    if expect["format"] == "binary":
        place(path, project / "Built.app/Info.plist")
        bundle = read_bundle(Path(project, "Built.app"))
        assert (bundle.bundle_id, bundle.platform) == (
            expect["values"]["CFBundleIdentifier"],
            "iOS Simulator",
        )
