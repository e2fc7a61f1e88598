"""`log stream` and `log show`, over the file that stand-in apps append their records to.

The stream leaves out a record that has `is_dropped`, and says nothing of it. The store dates each
record later than the stream does by the device's `store_lead_s`.
"""

import json
import re
import sys
import time
from datetime import datetime, timedelta

from support import standins
from support.standins.simctl import world

_CLAUSE = re.compile(r'\(?(\w+) (==|CONTAINS|BEGINSWITH) ("(?:[^"\\]|\\.)*")\)?')


def main(udid, argv):
    return serve(argv, world.unified_log(udid), lambda: _device(udid), lambda: _is_booted(udid))


def serve(argv, file, device, is_up):
    options = dict(zip(argv[1::2], argv[2::2], strict=True))
    if argv[0] == "show":
        return _show(file, device(), options)
    world.need(argv[0] == "stream" and options.keys() == {"--style", "--level", "--predicate"})
    world.need(
        options["--style"] == "ndjson" and options["--level"] in ("default", "info", "debug")
    )
    print("getpwuid_r did not find a match for uid 501", file=sys.stderr, flush=True)
    clause = _CLAUSE.fullmatch(options["--predicate"])
    if not clause:
        print(f"log: Bad predicate: {options['--predicate']}", file=sys.stderr)
        return 64
    hidden = {"default": ("Debug", "Info"), "info": ("Debug",), "debug": ()}[options["--level"]]
    with file.open("ab+") as log:
        print(f'Filtering the log data using "{clause[0]}"', flush=True)
        line = b""
        while line or is_up():
            line += log.readline()
            while line.endswith(b"\n"):
                event = json.loads(line)
                is_hidden = event.get("messageType") in hidden or event.get("is_dropped")
                if not is_hidden and _matches(clause, event):
                    print(json.dumps(event).replace("/", "\\/"), flush=True)
                line = log.readline()
            time.sleep(0.02)
    return 0


def _show(file, device, options):
    world.need(options.keys() == {"--style", "--last", "--predicate"})
    world.need(options["--style"] == "ndjson" and re.fullmatch(r"[1-9]\d*s", options["--last"]))
    clause = _CLAUSE.fullmatch(options["--predicate"])
    since = time.time() - int(options["--last"][:-1])
    with file.open("ab+") as log:
        log.seek(0)
        events = [json.loads(line) for line in log if line.endswith(b"\n")]
    lead = timedelta(seconds=device.get("store_lead_s", 0))
    for event in events:
        stamp = datetime.fromisoformat(event["timestamp"]) + lead
        event["timestamp"] = stamp.strftime("%Y-%m-%d %H:%M:%S.%f%z")
    events = [
        event
        for event in events
        if event.get("messageType") not in ("Debug", "Info")
        and datetime.fromisoformat(event["timestamp"]).timestamp() >= since
        and _matches(clause, event)
    ]
    print(*map(json.dumps, [*events, {"count": len(events), "finished": 1}]), sep="\n")
    return 0


def _device(udid):
    return json.loads((standins.folder() / "simctl.json").read_text())["devices"].get(udid, {})


def _is_booted(udid):
    return _device(udid).get("state") == "Booted"


def _matches(clause, event):
    key, operator, wanted = clause[1], clause[2], json.loads(clause[3])
    if event["eventType"] == "lossEvent":
        return True
    found = event["processImagePath"].rpartition("/")[2] if key == "process" else event.get(key, "")
    if operator == "CONTAINS":
        return wanted in found
    return found == wanted if operator == "==" else found.startswith(wanted)
