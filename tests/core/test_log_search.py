"""Patterns see a log's text as a person at a terminal would."""

import tracemalloc
import unicodedata

import pytest

from amplifier_module_tool_device_debugger.core.log.reader import MAX_LINE_BYTES, LogReader
from amplifier_module_tool_device_debugger.core.log.writer import LineFeeder, LogWriter
from amplifier_module_tool_device_debugger.core.patterns import Pattern
from support.agent import python

PAUSE = None
DECOMPOSED = unicodedata.normalize("NFD", "Échec")


def write(folder, *chunks):
    writer = LogWriter(folder)
    feeder = LineFeeder(writer)
    for chunk in chunks:
        if chunk is PAUSE:
            feeder.close_line()
        elif isinstance(chunk, str):
            writer.mark(chunk)
        else:
            feeder.feed(chunk)
    writer.close()


def found(folder, source, since=0):
    with LogReader(folder) as log:
        return {line.number: line.hits for line in log.lines(since, pattern=Pattern(source))}


@pytest.mark.parametrize(
    ("data", "source", "hits"),
    [
        (b"ok\n10%\r\x1b[KERROR\r50%\n", "^ERROR$", {2: 1}),
        (b"10%\x1b[2K\x1b[1GERROR\n", r"\AERROR", {1: 1}),
        (b"sent\rsent\rsent\r\nsent\r\n", "sent", {1: 3, 2: 1}),
        (b"\ra\r\x1b[K\rb\n", "^$", {}),
        (b"a\rb\n", "a.*b", {1: 1}),
        (f"{DECOMPOSED}\nÉchec\n".encode(), "Échec", {1: 1, 2: 1}),
        (f"{DECOMPOSED}\nÉchec\n".encode(), DECOMPOSED, {1: 1, 2: 1}),
        ("café\n".encode(), "cafe", {}),
        ("Échec\n".encode("latin1"), "(?i)^échec", {1: 1}),
        ("Ошибка\n".encode("cp1251"), "Î", {}),
        ("ERROR\r\nok\r\nERROR\r\n".encode("utf-16"), "^ERROR$", {1: 1, 3: 1}),
        ("ok\nОшибка\n".encode("utf-16-le"), "^Ошибка$", {2: 1}),
        ("Ошибка\nok\n".encode("utf-16-be"), "^Ошибка$", {1: 1}),
        ("ERROR\n".encode("utf-32"), "ERROR", {1: 1}),
    ],
)
def test_a_line_matches_in_any_of_its_readings(tmp_path, data, source, hits):
    write(tmp_path, data)
    assert found(tmp_path, source) == hits


def test_a_line_finished_after_pauses_matches_once_where_it_is_completed(tmp_path):
    start = (b"first\nSaving", PAUSE, "a marker", b". \xc3", PAUSE, b".", PAUSE)
    write(tmp_path, *start, b"FAILED\nFAILED\n", b"caf\xc3", PAUSE, b"\xa9\n")
    assert found(tmp_path, "^Saving.*FAILED$") == {6: 1} == found(tmp_path, "Sav.*FAI", since=5)
    assert found(tmp_path, "Saving") == {2: 1}
    assert found(tmp_path, "FAILED") == {6: 1, 7: 1}
    assert found(tmp_path, "first.*Saving|marker.*FAILED|FAILED.*caf") == {}
    assert found(tmp_path, "café") == {9: 1}


def test_an_endless_line_is_searched_in_little_memory(tmp_path):
    bar = [b"\r 50% downloading ......." * 40_000] * 20
    write(tmp_path, b"first\n", *bar, b"\rERROR", *bar, b"\rERROR\nERROR\n")
    tracemalloc.start()
    try:
        assert found(tmp_path, "^ERROR$") == {2: 2, 3: 1}
        with LogReader(tmp_path) as log:
            assert [line.text[-5:] for line in log.last(3)] == ["first", "ERROR", "ERROR"]
        assert tracemalloc.get_traced_memory()[1] < 16e6
    finally:
        tracemalloc.stop()


def test_the_cuts_in_an_unbroken_line_hide_nothing_and_are_no_line_ends(tmp_path):
    write(tmp_path, b"a" + b"x" * (MAX_LINE_BYTES - 3), b"ERROR", b"x" * 600_000 + b"z\n")
    assert found(tmp_path, "ERROR") == found(tmp_path, "xx") == found(tmp_path, "xz$") == {1: 1}
    assert found(tmp_path, "^x|x$") == {}


def test_verdicts_rest_on_those_readings(agent):
    foreign = "Échec\n".encode("latin1") + "Ошибка 7\n".encode("cp1251")
    code = f"""import os, time
os.write(1, b"10%\\r\\x1b[KERROR disk\\nsent\\rsent\\rsent\\nSaving... ")
while not os.path.exists("go"): time.sleep(0.01)
os.write(1, b"FAILED\\n" + {foreign!r})"""
    agent.ok("launch", **python(code), ready="Saving")
    patterns = ["Saving.*FAILED", "Échec", "Ошибка 7", r"^\p{Cyrillic}+ 7", "Ошибка 8", "Déjà", "x"]
    reply = agent("run", command="touch go", expect=[{"no_log": p} for p in patterns], settle_s=20)
    expected = ["failed"] * 2 + ["inconclusive"] * 2 + ["passed"] * 3
    assert [check["status"] for check in reply["checks"]] == expected
    expect = [{"no_log": "^ERROR"}, {"log": "sent", "count": 1}, {"log": "sent", "count": 3}]
    reply = agent("verify", **python(code), expect=expect, settle_s=20)
    assert [check["status"] for check in reply["checks"]] == ["failed", "failed", "passed"]
