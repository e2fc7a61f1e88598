import io
import json
import socket
from pathlib import Path

import pytest

from amplifier_module_tool_device_debugger.core.programs import Completed
from amplifier_module_tool_device_debugger.manage.selftest.transcript import Scrubber, Transcript


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        ("/Users/a.b/Library/x", "/Users/USER/Library/x"),
        (r"\/Users\/a.b\/Library", r"\/Users\/USER\/Library"),
        ("/work/Secret App/main.swift", "<project>/main.swift"),
        ("/private/var/folders/zz/k_3f0gn/T/x", "/private/var/folders/TEMP/T/x"),
        ("mail a.b+c@example.com now", "mail <email> now"),
        ("https://me:pw@example.com/x.git", "https://<credentials>@example.com/x.git"),
        ('"Apple Development: A B (ABCDE12345)"', '"Apple Development: <identity>"'),
        ("DEVELOPMENT_TEAM=ABCDE12345", "DEVELOPMENT_TEAM=<team>"),
        ("id:00008140-000A1B2C3D4E5F60", "id:<device>"),
        ("sent s3cr3t-value", "sent <env:API_TOKEN>"),
        ("owner quokka, not quokkas", "owner <user>, not quokkas"),
        ("icon@2x.png", "icon@2x.png"),
    ],
)
def test_personal_details_are_replaced(monkeypatch, text, scrubbed):
    monkeypatch.setenv("API_TOKEN", "s3cr3t-value")
    monkeypatch.setenv("USER", "quokka")
    scrub = Scrubber({Path("/work/Secret App"): "<project>"})
    assert scrub({"lines": [[1, text]]}) == {"lines": [[1, scrubbed]]}


def test_the_home_folder_and_host_name_are_replaced(monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "Studio-Mac.local")
    assert Scrubber({})(f"{Path.home()}/x on Studio-Mac") == "~/x on <host>"


@pytest.mark.parametrize(
    ("argv", "stdout"),
    [
        (["xcrun", "simctl", "pbpaste", "U"], "private"),
        (["xcrun", "devicectl", "list", "devices"], "private"),
        (["git", "-C", "private", "status"], "private"),
        (["xcrun", "simctl", "list", "devices", "-j"], '{"devices": {"r": [{"name": "private"}]}}'),
        (["xcrun", "simctl", "list", "devices", "-j"], "private, and not JSON"),
        (["xcodebuild", "-showBuildSettings"], '[{"buildSettings": {"API": "private"}}]'),
        (["xcodebuild", "-showdestinations"], "{ platform:iOS, name:private }"),
    ],
)
def test_answers_about_the_users_own_things_are_left_out(argv, stdout):
    file = io.StringIO()
    Transcript(file, Scrubber({}), "ours").program(argv, Completed(0, stdout.encode(), ""))
    assert json.loads(file.getvalue())["argv"][:2] == argv[:2]
    assert "private" not in file.getvalue()
