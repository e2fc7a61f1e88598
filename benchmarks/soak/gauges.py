"""Whether a process grows over many cycles. Measuring must not itself make it grow."""

import contextlib
import ctypes
import gc
import math
import os
import statistics
import subprocess
import sys
import time
from array import array

# How much the last tenth of the cycles may exceed the second: a factor, and an amount.
# Free room in the heap hides a slow leak from the resident size, but not from the next two.
_ALLOWED = {
    "resident memory (KB)": (1, 512),
    "heap in use (KB)": (1, 64),
    "Python's blocks": (1, 200),
    "threads": (1, 0),
    "descriptors": (1, 0),
    "processor time (ms)": (1.5, 5),
    "time (ms)": (2, 0),
    "added to the store (KB)": (1.2, 1),
}


class _HeapFigures(ctypes.Structure):
    _fields_ = [("figures", ctypes.c_size_t * 10)]


_mallinfo = getattr(ctypes.CDLL(None), "mallinfo2", None)  # only glibc has it
if _mallinfo:
    _mallinfo.restype = _HeapFigures


def size_kb(folder):
    """By another process, since a walk of a large store would leave its mark on this one."""
    return int(
        subprocess.run(["du", "-sk", folder], capture_output=True, check=False).stdout.split()[0]
    )


def _settle_interned_names():
    """pathlib interns every id, and the first rebuilds of that table raise the resident size by
    2 MB, once. Its size depends on what has been imported, so this follows the first cycle."""
    for number in range(750_000):
        sys.intern(f"name {number}")


class Gauges:
    def __init__(self, cycles, process, store):
        self._process, self._store = process, store
        self._tenth = max(1, cycles // 10)
        self._readings = {name: array("d", [math.nan]) * cycles for name in _ALLOWED}
        self._stored_kb = 0

    @contextlib.contextmanager
    def measuring(self, cycle):
        began, began_working = time.monotonic(), self._processor_s()
        yield
        now = {
            "time (ms)": (time.monotonic() - began) * 1000,
            "processor time (ms)": (self._processor_s() - began_working) * 1000,
        }
        if cycle == 0:
            _settle_interned_names()
        # Python keeps up to 4,096 names that were looked up on a class, and fills up slowly.
        getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
        gc.collect()
        now["resident memory (KB)"] = self._process.memory_info().rss / 1024
        now["threads"], now["descriptors"] = self._process.num_threads(), self._process.num_fds()
        if self._process.pid == os.getpid():
            now["Python's blocks"] = sys.getallocatedblocks()
            if _mallinfo:
                figures = _mallinfo().figures
                now["heap in use (KB)"] = (figures[4] + figures[7]) / 1024  # hblkhd, uordblks
        if (cycle + 1) % self._tenth == 0:
            before, self._stored_kb = self._stored_kb, size_kb(self._store)
            now["added to the store (KB)"] = (self._stored_kb - before) / self._tenth
        for name, value in now.items():
            self._readings[name][cycle] = value

    def growth(self):
        for name, (factor, amount) in _ALLOWED.items():
            readings, tenth = self._readings[name], self._tenth
            parts = [
                [value for value in part if not math.isnan(value)]
                for part in (readings[tenth : 2 * tenth], readings[-tenth:])
            ]
            if not all(parts):
                continue
            # A thread that has done its work may linger for a moment, with its connection.
            typical = min if name in ("threads", "descriptors") else statistics.median
            early, late = map(typical, parts)
            print(f"       {name}: {early:,.1f} early, {late:,.1f} late")
            if late > early * factor + amount:
                yield f"{name} grew from {early:,.1f} to {late:,.1f}"

    def _processor_s(self):
        return sum(self._process.cpu_times()[:2])
