"""The readers of simctl and the unified log, on what those tools really print."""

import plistlib
from collections import Counter
from datetime import datetime

import pytest

from amplifier_module_tool_device_debugger.targets.simulator.capture import OutputFile
from amplifier_module_tool_device_debugger.targets.source import NSLogDeduplicator
from amplifier_module_tool_device_debugger.tools.simctl.apps import parse_apps
from amplifier_module_tool_device_debugger.tools.simctl.inventory import parse_inventory
from amplifier_module_tool_device_debugger.tools.unified_log import DroppedMessages, LogParser
from support.needs import corpus_cases


def cases(folder, part):
    chosen = corpus_cases(folder, lambda entry: part in entry["file"])
    return pytest.mark.parametrize(("path", "entry"), chosen)


def row(simulator):
    return {
        "name": simulator.name,
        "udid": simulator.udid,
        "runtime_key": simulator.runtime,
        "state": simulator.state,
        "available": not simulator.problem,
    }


@cases("simctl", ".json")
def test_lists(path, entry):
    expect, listed = entry["expect"], parse_inventory(path.read_text())
    every = listed.simulators
    usable = [simulator for simulator in every if not simulator.problem]
    name = expect.get("name_lookup", {}).get("name")
    reasons = expect.get("unavailable_reasons", {})
    ios = [runtime for runtime in listed.runtimes if runtime.name.startswith("iOS")]
    found = {
        "device_count": len(every),
        "available_count": len(usable),
        "available_ios_count": sum(simulator.os.startswith("iOS ") for simulator in usable),
        "states": Counter(simulator.state for simulator in every),
        "booted": [row(simulator) for simulator in every if simulator.state == "Booted"],
        "name_lookup": {
            "name": name,
            "exact_matches": sum(simulator.name == name for simulator in every),
            "available_udids": [simulator.udid for simulator in usable if simulator.name == name],
        },
        "runtime_count": len(listed.runtimes),
        "ios_runtimes": [
            {
                "name": r.name,
                "version": r.version,
                "buildversion": r.build,
                "identifier": r.identifier,
            }
            for r in ios
        ],
        "devicetype_count": len(listed.device_types),
    }
    shared = found.keys() & expect.keys()
    assert shared and {key: found[key] for key in shared} == {key: expect[key] for key in shared}
    assert all(sample in map(row, every) for sample in expect.get("samples", []))
    assert Counter(simulator.problem for simulator in every if simulator.problem) == {
        reason.strip("()").removeprefix("unavailable, "): count for reason, count in reasons.items()
    }


@cases("simctl", "listapps")
def test_listapps(path, entry):
    assert [
        (app.bundle_id, app.kind, app.name, app.build, len(app.groups))
        for app in parse_apps(path.read_text())
    ] == [
        (
            app["bundle_id"],
            app["ApplicationType"],
            app["CFBundleDisplayName"],
            app["CFBundleVersion"],
            app["group_container_count"],
        )
        for app in entry["expect"]["apps"]
    ]


@cases("simctl", "appinfo")
def test_appinfo(path, entry):
    expect = entry["expect"]
    wanted = [(expect["CFBundleIdentifier"], expect.get("CFBundleExecutable"))]
    found = [(app.bundle_id, app.executable) for app in parse_apps(path.read_text())]
    assert found == (wanted if expect["installed"] else [])


@cases("logs", "ndjson")
def test_unified_log(path, entry):
    records = list(filter(None, map(LogParser().parse, path.read_bytes().splitlines())))
    assert len(records) == entry["expect"]["log_event_count"]
    for sample in entry["expect"]["samples"]:
        record = records[sample["index"]]
        labels = f"[{sample['level'].lower()}] [{sample['subsystem']}:{sample['category']}]"
        assert record.text == f"{labels} {sample['message']}"
        assert record.pid == sample["pid"] and record.process_path.endswith(sample["process"])
        stamp = datetime.strptime(sample["timestamp"], "%Y-%m-%d %H:%M:%S.%f%z")
        assert record.time == stamp.timestamp()


@cases("logs", "app-console")
def test_a_line_mirrored_to_stderr_answers_for_one_record(path, entry, tmp_path):
    echoes = NSLogDeduplicator(OutputFile(path.name, path.parent, tmp_path).read)
    record = LogParser().parse(
        b'{"eventMessage": "%s"}' % entry["expect"]["samples"][0]["message"].encode()
    )
    assert [echoes.has(record, is_nslog=False) for _ in range(2)] == [True, False]


@cases("logs", "compact")
def test_compact_style(path, entry):
    check_text_style(path, entry["expect"], entry["expect"]["record_count"])


@cases("logs", "syslog-style")
def test_syslog_style_keeps_continuation_lines(path, entry):
    check_text_style(path, entry["expect"], entry["expect"]["line_count"])


def check_text_style(path, expect, count):
    records = list(filter(None, map(LogParser().parse, path.read_bytes().splitlines())))
    assert len(records) == count
    for sample in expect["samples"]:
        record = records[sample["index"]]
        assert (record.process_path, record.pid) == (sample["process"], sample["pid"])
        assert record.level.name.title() == (sample["level"] or "Default")
        assert (record.subsystem, record.message) == (
            sample.get("subsystem", ""),
            sample["message"],
        )


def test_a_damaged_record_is_a_loss():
    assert LogParser().parse(b'{"eventMessage": "cut sh') == DroppedMessages()


def test_listapps_may_print_xml():
    listed = {"org.a": {"CFBundleIdentifier": "org.a", "Path": "/A {1}.app"}}
    assert [app.name for app in parse_apps(plistlib.dumps(listed).decode())] == ["A {1}"]
