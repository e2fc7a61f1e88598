"""Fingerprinting a large project's sources."""

import time

from harness import compare

from amplifier_module_tool_device_debugger.build.sources import differences, fingerprint
from amplifier_module_tool_device_debugger.core.scope import Scope
from amplifier_module_tool_device_debugger.core.store import Store
from support.xcode_project import git


def large_repository(root):
    """Commit 20,000 files, and return one of them."""
    for n in range(20_000):
        file = root / f"Modules/M{n // 100}/F{n}.swift"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"// {n}\n")
    time.sleep(1.1)  # or git would distrust its index, and read every file
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        git(root, *words)
    return file


def figures(project):
    root, store = project / "large", Store(project / "store")
    file = large_repository(root)
    before = fingerprint(Scope(), store, root)
    file.write_text("// edited\n")

    def name_the_edit():
        (name,) = differences(Scope(), before, fingerprint(Scope(), store, root))
        assert root / name == file

    name = "naming an edit among 20,000 files, against git status"
    yield compare(name, name_the_edit, lambda: git(root, "status"), 2, runs=15)
