"""The plugin's Stop hook, as a new process, in a large project."""

import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import replace

from bench_sources import large_repository
from harness import Figure, seconds

from amplifier_module_tool_device_debugger.build.sources import fingerprint
from amplifier_module_tool_device_debugger.build.verdicts import VerdictRecord, save_verdict
from amplifier_module_tool_device_debugger.core.scope import Scope
from amplifier_module_tool_device_debugger.core.store import Store
from support.xcode_project import git

HOOK = "from amplifier_module_tool_device_debugger.frontends.hook import main; main()"


def figures(project):
    root, store = project / "large", Store(project / "store")
    file = large_repository(root)
    env = {"PATH": os.environ["PATH"], "DEVICE_DEBUGGER_HOME": str(store.root)}

    def python(code, text=""):
        argv = [sys.executable, "-c", code]
        return subprocess.check_output(argv, input=text, env=env, text=True)

    def hook(name):
        event = {"session_id": "s", "cwd": str(root), "hook_event_name": name}
        return python(HOOK, json.dumps(event | {"stop_hook_active": True}))

    def figure(name, answer, limit):
        def stop():
            assert ("unverified" in hook("Stop")) == answer

        works = (stop, lambda: python("pass"), lambda: git(root, "status"))
        rounds = [list(map(seconds, works)) for _ in range(15)]
        ours, start, status = map(statistics.median, zip(*rounds, strict=True))
        basis = f"({ours * 1e3:.0f} ms - {start * 1e3:.0f} ms) / {status * 1e3:.0f} ms"
        name = f"Stop hook, {name}, less Python's start, against git status on 20,000 files"
        return Figure(name, (ours - start) / status, limit, basis=basis)

    yield figure("not opted in", False, 3)
    (root / ".device-debugger.json").write_text('{"gate": true}')
    record = VerdictRecord("passed", None, "check", True, "verify", "Passed.", time.time())
    for n in range(50):
        if n % 5 == 1:
            git(root, "commit", "-qam", "Change")
        file.write_text(f"// edit {n}\n")
        save_verdict(store, root, replace(record, sources=fingerprint(Scope(), store, root)))
        if n == 48:
            hook("SessionStart")
    yield figure("verified", False, 3)
    file.write_text("// edited again\n")
    yield figure("unverified after 50 verdicts on 11 commits", True, 3)
