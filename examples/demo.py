"""`make demo`: one verification of the example shop passes, and one exposes its planted bug.

Where a simulator can be driven, it also exposes and fixes the bug in a copy of the iOS example.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SHOP = Path(__file__).parent / "shop"
WEATHER = Path(__file__).parent / "weather"
CLI = Path(sys.executable).with_name("device-debugger")


def call(*words: str, folder: Path = SHOP) -> int:
    print(f"\n$ device-debugger {shlex.join(words)}", flush=True)
    return subprocess.run([CLI, *words], cwd=folder).returncode


def check_coupon(operation: str, coupon: str, total: int) -> int:
    python = shlex.quote(os.path.relpath(sys.executable, SHOP))
    return call(
        *(operation, "--goal", f"Coupon {coupon} brings 100 down to {total}"),
        *("--command", f"{python} quote.py 100 {coupon}"),
        *("--expect", json.dumps([{"log": f"quoted .*total.: {total}"}, {"no_log": "ERROR"}])),
    )


def show_shop() -> bool:
    try:
        exits = check_coupon("verify", "TEN", 90), check_coupon("run", "HALF", 50)
    finally:
        call("terminate")
    return went_as_intended(
        exits, (0, 1), "TEN passed, and HALF exposed the bug planted in examples/shop/shop.py"
    )


def show_weather(folder: Path) -> bool:
    if missing := missing_for_ios():
        print(f"\nThe iOS example was left out: {missing}")
        return True
    shutil.copytree(WEATHER, folder)
    source = folder / "Weather/City.swift"
    fixed = source.read_text().replace("(9 / 5) + 32  // the bug: 9 / 5 is 1", "9 / 5 + 32")
    if fixed == source.read_text():
        print("\nThe iOS example was left out: its planted bug has been fixed.")
        return True
    try:
        before = call(
            *("verify", "--goal", "20 C is shown as 68 F"),
            *("--steps", json.dumps({"operation": "tap", "selector": "Show Fahrenheit"})),
            *("--expect", json.dumps({"log": "showing Oslo: 68 F"})),
            folder=folder,
        )
        print("\nFixing the division in a copy of Weather/City.swift.")
        source.write_text(fixed)
        after = call("restart", folder=folder)
    finally:
        call("terminate", folder=folder)
    return went_as_intended(
        (before, after), (1, 0), "the iOS app failed, then passed. Its simulator is still booted"
    )


def missing_for_ios() -> str | None:
    if not shutil.which("xcrun"):
        return "it needs a Mac with Xcode."
    if not (shutil.which("axe") or shutil.which("idb")):
        return "taps need AXe. Run: brew install cameroncooke/axe/axe"
    doctor = subprocess.run([CLI, "doctor", "--json"], cwd=WEATHER, capture_output=True)
    if not json.loads(doctor.stdout).get("tiers", {}).get("simulator"):
        return "simulators are not ready, and device-debugger doctor says why."
    return None


def went_as_intended(exits: tuple[int, int], wanted: tuple[int, int], meaning: str) -> bool:
    if exits == wanted:
        print(f"\nAs intended: {meaning}.")
    else:
        print(f"\nThe demo went wrong: the two checks exited with {exits}, not {wanted}.")
    return exits == wanted


def main() -> int:
    os.environ["PATH"] = f"{CLI.parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DEVICE_DEBUGGER_HOME"] = f"{scratch}/store"
        return 0 if show_shop() and show_weather(Path(scratch, "weather")) else 1


if __name__ == "__main__":
    sys.exit(main())
