"""`io U screenshot` and `io U recordVideo`.

A device's `framebuffer` is the path of what it shows; without one its screen is plain.
"""

import os
import shutil
import signal
import struct
import sys
import time
from pathlib import Path

from support import standins
from support.standins.simctl import world
from support.standins.simctl.getenv import scale_of

BUSY = (
    'Error starting video recorder: Error Domain=NSPOSIXErrorDomain Code=16 "Resource busy"\n'
    "NSLocalizedFailureReason=Host recording is already in progress"
)


def main(argv):
    world.need(len(argv) >= 4 and argv[-1].startswith("/") and not argv[-1].startswith("/dev/"))
    with world.device(argv[0]) as device:
        pass
    if argv[1:-1] == ["screenshot", "--type=png"]:
        return _screenshot(device, argv[-1])
    world.need(argv[1:-1] == ["recordVideo", "--codec=h264", "--force"])
    return _record(argv[0], Path(argv[-1]))


def _screenshot(device, file):
    if "framebuffer" in device:
        shutil.copyfile(device["framebuffer"], file)
    else:
        from PIL import Image

        scale = scale_of(device) or 3
        Image.new("L", (402 * scale, 874 * scale), 245).save(file, "PNG", compress_level=1)
    print(f"Wrote screenshot to: {file}", file=sys.stderr)


def _record(udid, file):
    """One recorder a Mac. Only SIGINT writes the file; only SIGKILL leaves the lock held."""
    signals = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: signals.append(number))
    with standins.state("recorder") as recorder:
        if recorder.get("lock"):
            print(BUSY, file=sys.stderr)
            return 16
        recorder["lock"] = os.getpid()
    file.write_bytes(b"")
    began = time.monotonic()
    print("Note: No display specified.\nRecording started", file=sys.stderr, flush=True)
    while not signals and time.monotonic() < began + 300:
        time.sleep(0.01)
    with world.device(udid, booted=False) as device:
        if signals == [signal.SIGINT] and device["state"] == "Booted":
            file.write_bytes(_movie(time.monotonic() - began))
            print(f"Recording completed. Writing to disk.\nWrote video to: {file}")
    with standins.state("recorder") as recorder:
        recorder.update(lock=None, signals=signals)
    return 0


def _movie(seconds):
    def box(kind, content):
        return struct.pack(">I4s", 8 + len(content), kind) + content

    header = struct.pack(">12xII80x", 600, max(6, int(seconds * 600)))
    return box(b"ftyp", b"qt  ") + box(b"mdat", bytes(64)) + box(b"moov", box(b"mvhd", header))
