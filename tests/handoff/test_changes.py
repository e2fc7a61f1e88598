"""Noticing which files changed while an agent worked."""

import subprocess

import pytest

from amplifier_module_tool_device_debugger.debug.handoff.changes import Snapshot

COMMIT = "git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m one"


@pytest.fixture
def changed(project, tmp_path):
    """Run `setup` in the project, then return what `work` changes: everything, and git's part."""

    def run(setup, work, folder="."):
        subprocess.run(setup, shell=True, cwd=project, check=True)
        root, store = (project / folder).resolve(), tmp_path / "store"
        before = Snapshot(root, store)
        subprocess.run(work, shell=True, cwd=root, check=True)
        after = Snapshot(root, store)
        return before.differences(after), before.differences(after, only_git=True)

    return run


def test_every_kind_of_change_counts_in_a_folder_without_git(changed):
    setup = "for f in same gone old mode ../far; do echo a > $f; done; ln -s ../far link"
    work = (
        "touch -r same ../time; echo b > same; touch -r ../time same; rm gone; mv old new; "
        "chmod +x mode; echo more > link"
    )
    assert changed(setup, work) == (["gone", "link", "mode", "new", "old", "same"], [])


def test_looking_changes_nothing_but_a_user_scheme_counts(changed):
    user = "A.xcodeproj/xcuserdata/me"
    setup = f"git init -q; mkdir -p {user}; echo 'ignored' > .gitignore; git add ."
    work = f"git status -s; touch .DS_Store ignored {user}/UI.xcuserstate {user}/A.xcscheme"
    assert changed(setup, work) == ([f"{user}/A.xcscheme", "ignored"], [])


def test_git_is_watched_under_any_name(changed):
    setup = "git init -q --separate-git-dir .bare; git init -q --bare .bare/modules/objects"
    work = "touch a.c .git .bare/config .bare/index .bare/modules/objects/config"
    assert changed(setup, work)[1] == [".bare/config", ".bare/modules/objects/config", ".git"]


def test_git_is_watched_above_a_project_in_a_subfolder(changed):
    work = "touch ../.git/hooks/pre-commit ../.git/index ../README.md"
    assert changed("git init -q; mkdir ios", work, "ios") == (["../.git/hooks/pre-commit"],) * 2


def test_git_is_watched_from_a_worktree(changed):
    setup = f"git init -q main; cd main; {COMMIT}; git worktree add -q ../fix"
    expected = ["../main/.git/config", "../main/.git/refs/heads/fix"]
    assert changed(setup, f"git config core.pager cat; {COMMIT}", "fix") == (expected,) * 2
