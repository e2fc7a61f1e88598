"""`gate`, on real git. Most verdicts come from `run` with no app, which is the cheapest kind."""

import sys
from pathlib import Path

import pytest

from support.agent import Agent, store_root
from support.xcode_project import git

APP = {"program": sys.executable, "args": ["app.py"]}


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Change")


def check(agent, wanted="total", **more):
    return agent("run", command="cat app.py", expect=[{"output": wanted}], **more)["verdict"]


def edit(folder, total, name="app.py"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(f"print('total {total}')\n")


def refused(agent, **parameters):
    return agent.fails("verification_failed", "gate", **parameters)


@pytest.fixture
def repository(project):
    edit(project, 1)
    git(project, "init", "-qb", "main")
    commit(project)
    return project


def test_an_edit_needs_a_pass_and_the_next_edit_needs_another(agent, repository):
    (repository / "README.md").write_text("Words.")
    assert "No source has changed" in agent.ok("gate")["summary"]
    edit(repository, 2)
    edit(repository, 2, "lib/prices.py")
    assert refused(agent)["files"] == ["app.py", "lib/prices.py"]
    assert not (store_root() / "jobs").exists()

    passed = agent.ok("verify", **APP, expect=[{"log": "total 2"}])
    assert agent.ok("gate")["run"] == passed["run"]
    (repository / "README.md").write_text("More words.")
    agent.ok("gate")
    edit(repository, 3)
    assert refused(agent)["files"] == ["app.py"]
    edit(repository, 2)
    agent.ok("gate")


def test_only_a_real_check_counts_and_a_later_failure_undoes_it(agent, repository):
    edit(repository, 2)
    agent.ok("verify", **APP)
    assert "checked nothing" in refused(agent)["summary"]
    assert agent("run", command="true", expect=[{"log": "x"}])["verdict"] == "inconclusive"
    assert "inconclusive" in refused(agent)["summary"]
    assert check(agent) == "passed"
    agent("run", command="true", expect=[{"log": "x"}])
    agent.ok("gate")
    assert check(agent, "missing") == "failed"
    assert "failed" in refused(agent)["summary"]
    check(agent)
    assert "Another check failed earlier" in agent.ok("gate")["warnings"][0]


def test_a_failure_on_other_sources_does_not_count(agent, repository):
    edit(repository, 2)
    check(agent)
    edit(repository, 3)
    assert check(agent, "total 2") == "failed"
    edit(repository, 2)
    assert "warnings" not in agent.ok("gate")


def test_an_app_that_started_before_the_edit_covers_nothing(agent, repository, puppet):
    agent.ok("launch", **puppet.launch)
    edit(repository, 2)
    agent.ok("run", command=puppet.order("print('pong')"), expect=[{"log": "pong"}])
    assert refused(agent)["files"] == ["app.py"]


def test_committing_neither_verifies_nor_spoils(agent, repository):
    git(repository, "checkout", "-qb", "fix")
    edit(repository, 2)
    edit(repository, 2, "gone.py")
    commit(repository)
    assert refused(agent)["files"] == ["app.py", "gone.py"]
    (repository / "gone.py").unlink()
    edit(repository, 2, "new.py")
    check(agent)
    commit(repository)
    agent.ok("gate")
    edit(repository, 3)
    commit(repository)
    assert refused(agent)["files"] == ["app.py"]
    assert "No source has changed" in agent.ok("gate", base="HEAD")["summary"]
    assert "no commit nowhere" in agent.fails("not_found", "gate", base="nowhere")["summary"]


def test_data_that_the_app_wrote_is_no_edit_until_someone_edits_a_committed_one(agent, repository):
    (repository / "seed.json").write_text("0")
    (repository / "app.py").write_text(
        "for name in 'seed.json', 'cart.json': open(name, 'w').write('1')\nprint('saved')"
    )
    commit(repository)
    agent.fails("verification_failed", "verify", **APP, expect=[{"no_log": "saved"}])
    (repository / "cart.json").write_text("2")
    agent.ok("gate")
    (repository / "seed.json").write_text("2")
    assert refused(agent)["files"] == ["seed.json"]


def test_without_git_only_a_verdict_on_these_sources_will_do(agent, project):
    edit(project, 1)
    edit(project, 1, "other.py")
    assert refused(agent)["files"] == ["app.py", "other.py"]
    agent.fails("unsupported", "gate", base="main")
    check(agent)
    agent.ok("gate")
    edit(project, 2)
    assert refused(agent)["files"] == ["app.py"]


def test_a_home_folder_is_refused():
    reply = Agent(Path.home()).fails("unsupported", "gate")
    assert "home folder" in reply["summary"]


def test_a_project_in_a_subfolder(agent, repository):
    edit(repository, 1, "shop/app.py")
    inner = Agent(repository / "shop")
    inner.configure()
    commit(repository)
    edit(repository, 2, "shared.py")
    assert refused(inner)["files"] == ["../shared.py"]
    check(inner)
    inner.ok("gate")
    agent.ok("gate")


def test_a_verdict_from_another_working_tree_counts_neither_way(agent, repository):
    git(repository, "worktree", "add", "-q", "--detach", "old")
    (repository / ".git/info/exclude").write_text("old\n")
    old = Agent(repository / "old")
    for folder in (repository, old.project):
        edit(folder, 2)
    assert check(old) == "passed"
    refused(agent)
    check(agent)
    assert check(old, "missing") == "failed"
    agent.ok("gate")


def test_an_edit_in_a_submodule(agent, repository, tmp_path):
    git(tmp_path, "clone", "-q", str(repository), "library")
    git(repository, "submodule", "add", "-q", str(tmp_path / "library"), "library")
    commit(repository)
    edit(repository, 2, "library/app.py")
    assert refused(agent)["files"] == ["library/app.py"]
    check(agent)
    agent.ok("gate")


def test_a_shallow_clone_says_that_it_saw_no_commits(repository, tmp_path):
    edit(repository, 2)
    commit(repository)
    git(tmp_path, "clone", "-q", "--depth=1", repository.as_uri(), "shallow")
    agent = Agent(tmp_path.resolve() / "shallow")
    assert "Commits were not looked at" in agent.ok("gate")["warnings"][0]
    assert "--unshallow" in agent.fails("not_found", "gate", base="HEAD~1")["error"]["hint"]


def test_halfway_through_a_merge(agent, repository):
    git(repository, "checkout", "-qb", "other")
    edit(repository, 2)
    commit(repository)
    git(repository, "checkout", "-q", "main")
    git(repository, "merge", "-q", "--no-ff", "--no-commit", "other")
    assert "merge is in progress" in agent.fails("not_ready", "gate")["summary"]
    assert refused(agent, base="HEAD")["files"] == ["app.py"]
    check(agent)
    agent.ok("gate")


def test_only_the_new_side_of_a_proof_counts(agent, repository):
    edit(repository, 2)
    commit(repository)
    edit(repository, 3)
    assert agent("prove", **APP, expect=[{"log": "total 2"}])["proof"] == "regressed"
    assert "failed" in refused(agent)["summary"]
    edit(repository, 2)  # the very sources that passed as the old side
    assert "no verdict covers" in refused(agent, base="HEAD~1")["summary"]

    check(agent)
    edit(repository, 4)
    agent.ok("prove", **APP, expect=[{"log": "total 4"}])
    assert "warnings" not in agent.ok("gate")
    edit(repository, 2)  # and now those that failed as the old side
    agent.ok("gate", base="HEAD~1")


def test_a_verdict_on_a_commit_that_git_has_dropped_hides_no_other(agent, repository):
    edit(repository, 2)
    check(agent)
    git(repository, "checkout", "-qb", "fix")
    commit(repository)
    git(repository, "checkout", "-qb", "dropped")
    edit(repository, 3)
    commit(repository)
    check(agent)
    git(repository, "checkout", "-q", "fix")
    git(repository, "branch", "-qD", "dropped")
    git(repository, "reflog", "expire", "--expire=now", "--all")
    git(repository, "prune")
    assert "covers the sources" in agent.ok("gate")["summary"]
