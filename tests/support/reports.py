"""Crash reports in Apple's shapes, and real Mach-O files for them to point into."""

import json
import re
import subprocess
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from support.needs import need_program

BASE = 0x104A00000
KERNEL = {"name": "libsystem_kernel.dylib", "path": "/usr/lib/system/libsystem_kernel.dylib"}
APP_PATH = "/private/var/containers/Bundle/Application/0A/Weather.app/Weather"
FORECAST_C = """\
struct city { int id; int *degrees; };

int read_degrees(struct city *city) {
    return *city->degrees;
}

int main(void) {
    struct city oslo = {1, 0};
    read_degrees(&oslo);
    return 0;
}
"""


def reports_folder():
    """Its presence is what tells the product that this machine writes reports."""
    folder = Path.home() / "Library/Logs/DiagnosticReports"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def stamp(time=None):
    moment = datetime.fromtimestamp(time) if time else datetime.now()
    return moment.astimezone().strftime("%Y-%m-%d %H:%M:%S.%f %z")


def ips(frames=None, process="Weather", pid=77, path=APP_PATH, uuid=None, time=None, **body):
    """Frames are in the app (image 0) unless they say otherwise."""
    frames = [{"symbol": "refresh", "imageOffset": 64}] if frames is None else frames
    header = {"app_name": process, "bug_type": "309", "os_version": "iPhone OS 26.1 (23B85)"}
    usual = {
        "captureTime": stamp(time),
        "pid": pid,
        "procName": process,
        "procPath": path,
        "bundleInfo": {"CFBundleIdentifier": f"com.example.{process.lower()}"},
        "exception": {"type": "EXC_BAD_ACCESS", "signal": "SIGSEGV"},
    }
    stacks = {
        "faultingThread": 0,
        "threads": [{"triggered": True, "frames": [{"imageIndex": 0} | f for f in frames]}],
        "usedImages": [{"name": process, "path": path, "uuid": uuid, "base": BASE}, KERNEL],
    }
    return f"{json.dumps(header)}\n{json.dumps(usual | body | stacks, indent=2)}\n"


def simulator_path(udid):
    return f"/Users/USER/Library/Developer/CoreSimulator/Devices/{udid}/data/Weather.app/Weather"


@dataclass(frozen=True)
class Build:
    binary: Path
    dsym: Path
    uuid: str
    fault: int  # the offset of the load through the null field
    back: int  # the offset that the call in main returns to

    def report(self, **more):
        frames = [{"imageOffset": self.fault}, {"imageOffset": self.back}]
        return ips(frames, uuid=self.uuid, **more)


def llvm(name, *args):
    argv = [need_program(f"{name}-19", name), *map(str, args)]
    return subprocess.run(argv, check=True, capture_output=True, text=True).stdout


def build_for_iphone(source, folder, code=FORECAST_C):
    """A real arm64 program and its dSYM. The offsets come from its disassembly."""
    folder.mkdir(parents=True, exist_ok=True)
    source.write_text(code)
    binary, objects = folder / "Weather", folder / "forecast.o"
    llvm("clang", "-target", "arm64-apple-ios17", "-g", "-O0", "-c", source, "-o", objects)
    platform = ("-platform_version", "ios", "17.0", "17.0")
    llvm("ld64.lld", "-arch", "arm64", *platform, "-o", binary, objects)
    llvm("dsymutil", binary)
    uuid = llvm("llvm-dwarfdump", "--uuid", binary).split()[1]
    listing = llvm("llvm-objdump", "-d", binary)
    fault, call = (
        int(re.search(rf"^([0-9a-f]+):.*\s{instruction}", listing, re.MULTILINE)[1], 16) - 2**32
        for instruction in (r"ldr\s+w0, \[x8\]", r"bl\s")
    )
    return Build(binary, folder / "Weather.dSYM", uuid, fault, call + 4)
