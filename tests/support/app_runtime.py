"""What a stand-in app written in Python can call, as a real one calls Apple's frameworks."""

import json
import os
import sys
import time
from datetime import datetime
from pathlib import Path

FOUNDATION = "/System/Library/Frameworks/Foundation.framework/Foundation"
UIKIT = "/System/Library/PrivateFrameworks/UIKitCore.framework/UIKitCore"


def os_log(message, level="Default", subsystem="", category="", sender=None, **fields):
    event = {
        "eventType": "logEvent",
        "messageType": level,
        "eventMessage": message,
        "subsystem": subsystem,
        "category": category,
        "processID": os.getpid(),
        "processImagePath": sys.argv[0],
        "senderImagePath": sender or sys.argv[0],
        "timestamp": datetime.now().astimezone().strftime("%Y-%m-%d %H:%M:%S.%f%z"),
    }
    with Path(os.environ["STANDINS_UNIFIED_LOG"]).open("a") as log:
        log.write(json.dumps(event | fields) + "\n")


def nslog(message):
    stamp = datetime.now().strftime("%Y-%m-%d %H:%M:%S.%f")[:-3]
    sys.stderr.write(f"{stamp} {Path(sys.argv[0]).name}[{os.getpid()}:4242] {message}\n")
    os_log(message, sender=FOUNDATION)


def wait_for_file(path):
    while not Path(path).exists():
        time.sleep(0.02)


def idle():
    """Stay up, as an app does, but not for ever if a test is killed."""
    time.sleep(300)
