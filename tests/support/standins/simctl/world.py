"""What the subcommands share: the simulators, and how simctl fails."""

import contextlib
import os
import re
import sys
from pathlib import Path

from support import standins

RUNTIME = "com.apple.CoreSimulator.SimRuntime."
DEVICE_TYPE = "com.apple.CoreSimulator.SimDeviceType."
RUNTIMES = {f"{RUNTIME}iOS-18-6": "18.6", f"{RUNTIME}iOS-26-5": "26.5"}
DEVICE_TYPES = {
    f"{DEVICE_TYPE}iPhone-17": "iPhone 17",
    f"{DEVICE_TYPE}iPhone-16": "iPhone 16",
    f"{DEVICE_TYPE}iPad-A16": "iPad (A16)",
}
_DATABASES = {
    "privacy": (
        "Library/TCC/TCC.db",
        "CREATE TABLE access (service, client, auth_value, PRIMARY KEY (service, client))",
    ),
    "contacts": ("Library/AddressBook/AddressBook.sqlitedb", "CREATE TABLE ABPerson (First)"),
    "trust": (
        "private/var/protected/trustd/private/TrustStore.sqlite3",
        "CREATE TABLE tsettings (sha256)",
    ),
    "keychain": (
        "Library/Keychains/keychain-2-debug.db",
        "CREATE TABLE genp (cdat, agrp, tomb); CREATE TABLE inet (cdat, agrp, tomb)",
    ),
}


def need(condition, why="undocumented arguments"):
    """Reject the whole call unless the condition holds."""
    if not condition:
        standins.reject(sys.argv[1:], why)


def fail(domain, code, text):
    header = f"An error was encountered processing the command (domain={domain}, code={code}):"
    print(header, text, sep="\n", file=sys.stderr)
    sys.exit(code % 256)


def wrong_state(doing, found):
    fail("com.apple.CoreSimulator.SimError", 405, f"Unable to {doing} in current state: {found}")


@contextlib.contextmanager
def device(udid, booted=True):
    """One simulator's saved state. Everything else waits meanwhile, so do not block in here."""
    need(re.fullmatch(r"[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}", udid), "not a UDID")
    with standins.state("simctl") as world:
        found = world.get("devices", {}).get(udid)
        if found is None:
            print(f"Invalid device: {udid}", file=sys.stderr)
            sys.exit(148)
        if booted and found["state"] != "Booted":
            wrong_state("lookup", found["state"])
        yield found


def add_device(name, runtime, device_type, state="Shutdown", **listed):
    import uuid  # most calls need neither this nor subprocess, and both are slow to import

    udid = str(uuid.uuid4()).upper()
    (data_path(udid) / "var/run").mkdir(parents=True)
    (data_path(udid) / "var/run/memory_warning_simulation").touch()
    with standins.state("simctl") as world:
        world.setdefault("devices", {})[udid] = {
            "name": name,
            "runtime": runtime,
            "type": device_type,
            "state": state,
            "listed": listed,
            "apps": {},  # bundle id: {"app": path, "data": path, "info": its Info.plist}
            "pids": {},  # bundle id: the pid of its last launch
        }
    return udid


def data_path(udid):
    return standins.folder() / "Devices" / udid / "data"


def is_alive(pid):
    with contextlib.suppress(OSError):  # nobody may reap an orphan in a container
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    if sys.platform == "linux":
        return False
    import subprocess

    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


def running_pid(found, bundle_id):
    pid = found["pids"].get(bundle_id)
    return pid if pid and is_alive(pid) else None


def kill_app(found, bundle_id):
    """End an app as the simulator does, with no warning. False if it was not running."""
    pid = running_pid(found, bundle_id)
    found["pids"].pop(bundle_id, None)
    if pid:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, 9)
    return bool(pid)


@contextlib.contextmanager
def database(udid, name):
    """One of the system's own, made when first used, with the columns that others have reported."""
    import sqlite3

    path, schema = _DATABASES[name]
    (file := data_path(udid) / path).parent.mkdir(parents=True, exist_ok=True)
    is_new = not file.exists()
    with contextlib.closing(sqlite3.connect(file)) as connection, connection:
        if is_new:
            connection.executescript(f"PRAGMA synchronous = OFF; {schema}")
        yield connection


def unified_log(udid):
    return data_path(udid) / "var/unified.ndjson"


def deliver(found, bundle_id, name, data):
    """Hand a running app an event, as the file `tmp/<name>` in its home."""
    if running_pid(found, bundle_id):
        file = Path(found["apps"][bundle_id]["data"], "tmp", name)
        file.with_suffix(".new").write_bytes(data)
        file.with_suffix(".new").replace(file)
