"""`make demo`: reproduce the bug planted in the example shop, fix it, and prove the fix.

Where a simulator can be driven, it does the same for the iOS example.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLES = Path(__file__).parent
CLI = Path(sys.executable).with_name("device-debugger")


def call(folder: Path, *words: str) -> int:
    print(f"\n$ device-debugger {shlex.join(words)}", flush=True)
    return subprocess.run([CLI, *words], cwd=folder).returncode


def reproduce_fix_prove(source: Path, copy: Path, bug: str, fix: str, *check: str) -> bool:
    """Work in a copy of the example that holds `source`, which gets a git repository."""
    example = EXAMPLES / source.parts[0]
    text = (EXAMPLES / source).read_text()
    if bug not in text:
        print(f"\nexamples/{example.name} was left out: its planted bug has been fixed.")
        return True
    shutil.copytree(example, copy)
    git = ["git", "-c", "user.name=Demo", "-c", "user.email=demo@example.com"]
    for words in ("init -q", "add -A", "commit -q --no-gpg-sign --no-verify -m Start"):
        subprocess.run([*git, *words.split()], cwd=copy, check=True)
    try:
        print(f"\n1. Reproduce the bug in a copy of examples/{example.name}.")
        before = call(copy, "verify", *check)
        print(f"\n2. Fix {source.name}: {fix}")
        copy.joinpath(*source.parts[1:]).write_text(text.replace(bug, fix))
        print("\n3. Prove it.")
        exits = before, call(copy, "prove")
    finally:
        call(copy, "terminate")
    if exits == (1, 0):
        print("\nAs intended: the check failed before the fix, and passes after it.")
    else:
        print(f"\nThe demo went wrong: verify and prove exited with {exits}, not (1, 0).")
    return exits == (1, 0)


def show_shop(copy: Path) -> bool:
    return reproduce_fix_prove(
        *(Path("shop/shop.py"), copy, '"HALF": "50"}  # the bug: a string', '"HALF": 50}'),
        *("--goal", "Coupon HALF brings 100 down to 50"),
        *("--command", "python3 quote.py 100 HALF"),
        *("--expect", json.dumps([{"log": "quoted .*total.: 50"}, {"no_log": "ERROR"}])),
    )


def show_weather(copy: Path) -> bool:
    if missing := missing_for_ios():
        print(f"\nThe iOS example was left out: {missing}")
        return True
    print("\nThe iOS example boots a simulator, and leaves it booted.")
    return reproduce_fix_prove(
        *(Path("weather/Weather/City.swift"), copy),
        *("(9 / 5) + 32  // the bug: 9 / 5 is 1", "9 / 5 + 32"),
        *("--goal", "20 C is shown as 68 F"),
        *("--steps", json.dumps({"operation": "tap", "selector": "Show Fahrenheit"})),
        *("--expect", json.dumps({"log": "showing Oslo: 68 F"})),
    )


def missing_for_ios() -> str | None:
    if not shutil.which("xcrun"):
        return "it needs a Mac with Xcode."
    if not (shutil.which("axe") or shutil.which("idb")):
        return "taps need AXe. Run: brew install cameroncooke/axe/axe"
    doctor = subprocess.run(
        [CLI, "doctor", "--json"], cwd=EXAMPLES / "weather", capture_output=True
    )
    if not json.loads(doctor.stdout).get("tiers", {}).get("simulator"):
        return "simulators are not ready, and device-debugger doctor says why."
    return None


def main() -> int:
    os.environ["PATH"] = f"{CLI.parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DEVICE_DEBUGGER_HOME"] = f"{scratch}/store"
        went_well = show_shop(Path(scratch, "shop")) and show_weather(Path(scratch, "weather"))
    return 0 if went_well else 1


if __name__ == "__main__":
    sys.exit(main())
