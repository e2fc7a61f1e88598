"""Fingerprints of the sources, on real git and without it."""

import os
import subprocess
import sys

import pytest

from amplifier_module_tool_device_debugger.build import sources
from amplifier_module_tool_device_debugger.core.errors import DebuggerError
from amplifier_module_tool_device_debugger.core.scope import Scope
from amplifier_module_tool_device_debugger.core.store import Store
from support.agent import store_root


def git(folder, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)


def commit(folder):
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "A change")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def take(folder):
    return sources.fingerprint(Scope(), Store(store_root()), folder)


def changed(old, folder):
    return sources.differences(Scope(), old, take(folder))


@pytest.fixture(params=["git", "no git"])
def tree(request, project):
    write(project, {"app.py": "1", "lib/é a.py": "2", "gone.py": "3", "run.sh": "4"})
    if request.param == "git":
        commit(project)
    return project


def test_every_kind_of_change_is_named(tree):
    before, times = take(tree), (tree / "app.py").stat()
    write(tree, {"app.py": "9", "new.json": "{}", "lib/é a.py": "2"})
    os.utime(tree / "app.py", ns=(times.st_atime_ns, times.st_mtime_ns))
    (tree / "gone.py").unlink()
    (tree / "run.sh").chmod(0o755)
    (tree / "link").symlink_to("lib")
    names = ["app.py", "gone.py", "link", "new.json", "run.sh"]
    assert changed(before, tree) == names
    edited = take(tree)
    commit(tree)
    assert changed(edited, tree) == []
    assert changed(before, tree) == names
    assert (
        sources.differences(Scope(), edited, sources.fingerprint_of_commit(Scope(), tree, "HEAD"))
        == []
    )


def test_documents_reports_and_products_are_not_sources(tree):
    before = take(tree)
    files = ["README.md", "docs/a.md", "out/r.images/1.png", "a.flow.yaml", "app.log", "x.o"]
    write(tree, dict.fromkeys([*files, "node_modules/a/b.js", "flow-reports/a.png"], "text"))
    write(tree, {"out/r.md": "## Passed: `verify`", "r.html": sources.REPORT_POLICY})
    write(tree, {"app": b"\x7fELF", "page.html": "<p>"})
    os.mkfifo(tree / "pipe")
    assert changed(before, tree) == ["page.html"]


def test_staging_and_converted_line_ends_change_nothing(project):
    write(project, {".gitattributes": "* text=auto\n", "a.c": "1\r\n", "b.c": "1"})
    commit(project)
    write(project, {"a.c": "2\r\n"})
    before = take(project)
    git(project, "rm", "-q", "--cached", "b.c")
    assert changed(before, project) == []
    commit(project)
    assert changed(before, project) == []


def test_an_edit_in_a_submodule_or_beside_the_project_counts(project):
    write(project, {"ios/a.swift": "1", "shared/b.swift": "1", "inner/c.c": "1"})
    commit(project / "inner")
    commit(project)
    before = take(project / "ios")
    assert before.files == {}
    write(project, {"shared/b.swift": "2", "inner/c.c": "2"})
    assert changed(before, project / "ios") == ["inner/c.c", "shared/b.swift"]


def test_a_project_that_its_repository_ignores_is_still_tracked(project):
    write(project, {".gitignore": "scratch\n", "scratch/a.py": "1"})
    commit(project)
    before = take(project / "scratch")
    write(project, {"scratch/a.py": "2"})
    assert changed(before, project / "scratch") == ["a.py"]


def test_unknown_sources_equal_nothing(tmp_path, project):
    home = take(tmp_path / "home")
    with pytest.raises(DebuggerError, match="home folder"):
        sources.differences(Scope(), home, home)
    with pytest.raises(DebuggerError, match="not in git"):
        sources.fingerprint_of_commit(Scope(), project, "HEAD")


def test_a_hook_can_import_it_without_pydantic():
    module = sources.__name__.replace("sources", "verdicts")
    code = f"import sys, {module}; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
