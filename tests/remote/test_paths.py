"""Paths, on their way to the Mac and back."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from PIL import Image

from amplifier_module_tool_device_debugger.core.roles import Role
from amplifier_module_tool_device_debugger.core.scope import Scope
from amplifier_module_tool_device_debugger.remote.mac_side import with_prefix
from amplifier_module_tool_device_debugger.remote.mirror import Mirror, scan
from support.agent import store_root
from support.chosen_path import chosen_path
from support.reports import ips
from support.screens import widget


def test_the_copy_follows_the_project_and_deletes_only_what_it_sent(agent, project, mac):
    def listing():
        return agent("run", command="cat *.txt d/*; ls", settle_s=0)["output"].split()

    for name in ("d/inner", "a.txt", "it's; $(odd).txt", "node_modules/x", "gone/in", "kept/in"):
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text("one\n")
    first = listing()
    assert first.count("one") == 3 and "node_modules" not in first
    precious = mac.home / "precious"
    precious.mkdir()
    (precious / "in").write_text("keep")
    links = "rm -r gone kept; ln -s ~/precious gone; ln -s ~/precious kept"
    agent("run", command=f"touch made; echo bad > d/inner; {links}", settle_s=0)
    (project / "a.txt").write_text("two\n")
    (project / "it's; $(odd).txt").unlink()
    (project / "gone/in").unlink()
    assert listing() == ["two", "one", "a.txt", "d", "gone", "kept", "made"]
    assert (precious / "in").read_text() == "keep"
    for name in (".git", "Other.xcodeproj"):  # the Mac's own, which are none of the project's
        (mac.home / name).mkdir()
    assert "There is no .xcworkspace" in agent.fails("not_found", "changes")["summary"]


def test_disguised_edits_replaced_folders_and_absolute_links_arrive(agent, project, mac):
    def save(text):
        (project / "a.txt").write_text(text)
        os.utime(project / "a.txt", (499_000_000, 499_000_000))

    save("old\n")
    for folder in ("conf", "conf2"):
        (project / folder).mkdir()
        (project / folder / "v").write_text(f"{folder}\n")
    agent("run", command="echo stale > conf/cache", settle_s=0)
    save("new\n")
    shutil.rmtree(project / "conf")
    (project / "conf").symlink_to("conf2")
    (project / "link").symlink_to(project / "a.txt")
    reply = agent("run", command="cat a.txt conf/*", settle_s=0)
    assert reply["output"].split() == ["new", "conf2"]
    assert mac.copy_of(project / "link").resolve() == mac.copy_of(project / "a.txt").resolve()


def test_a_copied_binary_is_older_than_just_the_sources_that_it_was_here(project):
    ages = {"z_old.c": 300, "app": 200, "a_new.c": 100}
    mirror = Mirror.named("0a")
    for name, age in ages.items():
        (project / name).write_bytes(b"\x7fELF" if name == "app" else b"")
        (project / name).chmod(0o755)
        os.utime(project / name, (1e9 - age, 1e9 - age))
    tree = scan(Scope(), project)
    mirror.place(str(project)).mkdir(parents=True)
    for path in mirror.plan(tree.top, tree.stamps):
        shutil.copy(path, mirror.place(path))
    mirror.commit(tree.top, tree.stamps, tree.digest, {})
    old, app, new = (mirror.place(str(project / name)).stat().st_mtime_ns for name in ages)
    assert old <= app < new


def test_files_go_there_and_come_back_as_local_paths(agent, project, tmp_path, mac):
    Image.new("RGB", (40, 40), "white").save(project / "before.png")
    Image.new("RGB", (40, 40), "black").save(tmp_path / "after.png")
    diff = {"operation": "visual_diff", "baseline": "before.png", "path": f"{tmp_path}/after.png"}
    (step,) = agent("run", steps=[diff], settle_s=0)["steps"]
    assert Path(step["path"]).is_relative_to(store_root())
    Image.open(step["path"]).verify()
    for where in ({}, {"path": f"{tmp_path}/new/folder/r.md"}):
        markdown = Path(agent.ok("report", **where)["markdown_path"])
        assert not markdown.is_relative_to(mac.home)
        Image.open(markdown.parent / markdown.read_text().rpartition("](")[2].split(")")[0])
    assert mac.copy_of(markdown).exists()

    (mac.home / "far.ips").write_text(ips())
    assert agent.ok("explain", path=f"test-mac:{mac.home}/far.ips")["process"] == "Weather"
    (near := tmp_path / "near.ips").write_text(ips())
    agent.ok("explain", path=str(near))
    near.unlink()
    missing = agent.fails("not_found", "explain", path=str(near))
    assert missing["summary"] == f"There is no file {near}."
    agent.ok("prune", older_than_days=0, confirm=True)
    assert not Path(step["path"]).exists()


def test_a_simulator_is_driven_with_this_ends_files_and_secrets(
    agent, project, tmp_path, mac, screen, simulator, stand_ins, monkeypatch
):
    mac.start(PATH=f"{stand_ins.root}/bin:{chosen_path()}")
    screen.show(widget("secure_field", "Code", id="code"))
    for path in ("shot.png", str(tmp_path / "shot.png")):
        agent.ok("screenshot", path=path)
        Image.open(project / path).verify()
    frame = {"x": 0, "y": 0, "width": 402, "height": 874}
    tree = [{"type": "Application", "frame": frame, "children": [{"type": "Map", "frame": frame}]}]
    (tmp_path / "tree.json").write_text(json.dumps(tree))
    saved = {"path": f"{tmp_path}/tree.json", "image": f"{tmp_path}/saved.png"}
    agent.ok("visual_diff", baseline="shot.png", path="shot.png", tree=saved["path"])
    assert mac.copy_of(saved["path"]).exists()
    (tmp_path / "shot.png").rename(saved["image"])
    agent.ok("audit", what="layout", **saved)
    assert mac.copy_of(saved["image"]).exists()

    failed = agent("run", expect=[{"visible": "Absent"}], settle_s=0)
    assert Path(failed["screenshot"]).is_relative_to(store_root())
    monkeypatch.setenv("SHOP_CODE", "hunter22")
    assert agent.ok("type_text", selector="code", text_env="SHOP_CODE", settle_s=0)["verified"]

    simulator.install()
    (project / "big").write_bytes(data := bytes(range(256)) * 20_000)
    place = {"bundle_id": "com.example.weather", "path": "Documents/big"}
    agent.ok("container", action="push", local_path="big", **place)
    agent.ok("container", action="pull", local_path="back", **place)
    assert (project / "back").read_bytes() == data


@pytest.mark.parametrize("word", ["/work/app/x", '"/work/app/x"', "'/work/app/x'"])
def test_a_space_in_the_macs_home_splits_no_path_of_a_command(word):
    line = with_prefix(Role.SHELL, f"printf '[%s]' {word}", "/work/app", "/Macs/it's $mine")
    done = subprocess.run(["sh", "-c", line], capture_output=True, text=True)
    assert done.stdout == "[/Macs/it's $mine/work/app/x]"


def test_an_exclusion_is_a_name_anywhere_a_pattern_or_a_path_from_the_top(project):
    names = ["a.swift", "x/Pods/b", "x/c.log", "docs/big/d", "x/docs/big/e", "Podsicle"]
    for name in names:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).touch()
    sent = scan(Scope(), project, ["Pods/", "*.log", "/docs/big"]).stamps
    assert set(sent) == {str(project / name) for name in ("a.swift", "x/docs/big/e", "Podsicle")}
