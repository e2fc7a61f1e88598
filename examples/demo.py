"""`make demo`: one verification of the example shop passes, and one exposes its planted bug."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

SHOP = Path(__file__).parent / "shop"
CLI = Path(sys.executable).with_name("device-debugger")


def call(*words: str) -> int:
    print(f"\n$ device-debugger {shlex.join(words)}", flush=True)
    return subprocess.run([CLI, *words], cwd=SHOP).returncode


def check_coupon(operation: str, coupon: str, total: int) -> int:
    python = shlex.quote(os.path.relpath(sys.executable, SHOP))
    return call(
        *(operation, "--goal", f"Coupon {coupon} brings 100 down to {total}"),
        *("--command", f"{python} quote.py 100 {coupon}"),
        *("--expect", json.dumps([{"log": f"quoted .*total.: {total}"}, {"no_log": "ERROR"}])),
    )


def main() -> int:
    os.environ["PATH"] = f"{CLI.parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as store:
        os.environ["DEVICE_DEBUGGER_HOME"] = store
        try:
            exits = check_coupon("verify", "TEN", 90), check_coupon("run", "HALF", 50)
        finally:
            call("terminate")
    if exits != (0, 1):
        print(f"\nThe demo went wrong: the two checks exited with {exits}, not (0, 1).")
        return 1
    print("\nAs intended: TEN passed, and HALF exposed the bug planted in examples/shop/shop.py.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
