"""How a reply is laid out for people."""

import sys

from amplifier_module_tool_device_debugger.core.text import cut
from amplifier_module_tool_device_debugger.frontends.cli.output import render

FAILED = {"ok": False, "summary": "Failed.", "verdict": "failed"}


def test_a_line_that_a_crash_shortens_is_shown_once_and_whole(capsys):
    line = "x" * 200
    crash = {"last_lines": [[1, cut(line, 160)]]}
    render(FAILED | {"crash": crash, "lines": [[1, line]]})
    shown = capsys.readouterr().out
    assert shown.count("x" * 160) == 1 and line in shown


def test_a_line_of_the_commands_output_does_not_hide_the_same_line_of_the_log(capsys):
    checks = [
        {"expect": {kind: "error"}, "status": "failed", "lines": [[1, "an error"]]}
        for kind in ("no_output", "no_log")
    ]
    render(FAILED | {"checks": checks})
    assert capsys.readouterr().out.count("an error") == 2


def test_wide_characters_fill_each_row(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "30")
    monkeypatch.setenv("NO_COLOR", "1")
    render({"ok": True, "summary": " ".join(["注文失敗"] * 9)})
    assert capsys.readouterr().out.splitlines() == ["注文失敗 注文失敗 注文失敗"] * 3
