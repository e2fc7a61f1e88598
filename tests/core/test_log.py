import re
import resource
import signal
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from amplifier_module_tool_device_debugger.core.log.format import TEXT_FILE, Kind
from amplifier_module_tool_device_debugger.core.log.reader import LogReader
from amplifier_module_tool_device_debugger.core.log.writer import LineFeeder, LogWriter
from amplifier_module_tool_device_debugger.core.patterns import Pattern
from amplifier_module_tool_device_debugger.core.text import clean

PIECES = st.sampled_from(
    [b"a", b"b", b"\n", b"\r\n", b" ", b"\x1b[1m", b"\x1b]", b"\xc3", b"\xa9", b"\0"]
)
CHUNKS = st.lists(st.lists(PIECES, min_size=1).map(b"".join))
PATTERNS = st.sampled_from(["ab", "^a", "b$", r"a\s*b", "^$", "[^a]b", r"\Aa", "x*", "é"])


def read(folder):
    with LogReader(folder) as log:
        return list(log.lines())


@given(CHUNKS, PATTERNS, st.integers(0, 9), st.integers(0, 30), st.integers(1, 5))
def test_any_stream_reads_back_as_its_lines(chunks, source, since, until, tail):
    with tempfile.TemporaryDirectory() as scratch:
        writer = LogWriter(Path(scratch))
        feeder = LineFeeder(writer)
        for chunk in chunks:
            feeder.feed(chunk)
        feeder.close_line()
        writer.close()
        lines = b"".join(chunks).removesuffix(b"\n").split(b"\n") if chunks else []
        numbered = list(enumerate(map(clean, lines), 1))
        wanted = [pair for pair in numbered[since:until] if re.search(source, pair[1], re.ASCII)]
        with LogReader(Path(scratch)) as log:
            assert [line[:2] for line in log.lines()] == numbered
            assert [line[:2] for line in log.lines(since, until, Pattern(source))] == wanted
            assert [line[:2] for line in log.last(tail, since, until, Pattern(source))] == wanted[
                -tail:
            ]


def test_a_full_disk_costs_lines_but_never_in_silence(tmp_path):
    writer = LogWriter(tmp_path)
    writer.append(b"first\n")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        writer.append(b"lost one\nlost two\n")
        writer.append(b"lost three\n")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    writer.append(b"last\n")
    writer.close()
    first, gap, last = read(tmp_path)
    assert (first.text, last.text, gap.kind) == ("first", "last", Kind.GAP)
    assert "3 lines were lost" in gap.text


def test_text_that_a_killed_writer_left_unindexed_is_recovered(tmp_path):
    writer = LogWriter(tmp_path)
    writer.append(b"one\n")
    writer.close()
    with (tmp_path / TEXT_FILE).open("ab") as file:
        file.write(b"two\nthr")
    assert [line.text for line in read(tmp_path)] == ["one"]
    writer = LogWriter(tmp_path)
    writer.adopt_unindexed_text()
    writer.close()
    assert [line.text for line in read(tmp_path)] == ["one", "two", "thr"]
