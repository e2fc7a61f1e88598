import json
import os
import shlex
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from support.agent import CLI, Agent, eventually, store_root, texts
from support.needs import need_program
from support.xcode_project import git

PYTHON = f"{shlex.quote(sys.executable)} -BS"


def outcome(reply):
    assert len(json.dumps(reply)) <= 2000
    assert reply["ok"] == (reply["proof"] == "proved")
    return reply["proof"], reply["before"]["verdict"], reply["after"]["verdict"]


def test_proved_shows_the_old_failure_and_touches_nothing(agent, till):
    till.write({"notes.txt": "stashed"})
    git(till.top, "stash", "-u")
    till.fix()
    git(till.top, "add", "price.py")
    state = till.state()
    # The absolute path must lead to the old tree.
    reply = agent.ok("prove", **till.check(args=["-BS", str(till.folder / "app.py")], goal="a | b"))
    assert outcome(reply) == ("proved", "failed", "passed")
    assert "total 6" in texts(reply["before"]) and "HEAD" in reply["summary"]
    assert till.state() == state and not list((store_root() / "old_trees").iterdir())
    running = [row for row in agent.ok("status")["captures"] if row["state"] == "running"]
    assert [row["capture"] for row in running] == [reply["after"]["capture"]]
    assert agent.ok("save_flow", path="double")["steps"] == 1


@pytest.mark.parametrize(
    ("given", "wanted", "expected"),
    [
        (1, 2, ("not_discriminating", "passed", "passed")),
        (5, 11, ("not_fixed", "failed", "failed")),
        (5, 6, ("regressed", "passed", "failed")),
    ],
)
def test_other_outcomes(agent, till, given, wanted, expected):
    till.fix()
    reply = agent.fails("verification_failed", "prove", **till.check(given, wanted))
    assert outcome(reply) == expected


@pytest.mark.parametrize(
    ("old", "more", "why"),
    [
        ("def (", {"build_command": f"{PYTHON} price.py"}, "does not build"),
        ("raise SystemExit(3)", {}, "does not launch"),
        (
            "def total(n): return 0",
            {"steps": [{"operation": "run", "command": "test -f new"}]},
            "fails at step 1, before the check",
        ),
        (
            "def total(n): return 0",
            {"steps": [], "command": f"{PYTHON} -c 'from price import added'"},
            "lacks code",
        ),
    ],
)
def test_an_old_side_that_fails_for_another_reason_is_inconclusive(agent, till, old, more, why):
    till.write({"price.py": old})
    till.commit()
    till.write({"price.py": "added = open('new', 'w')\ndef total(n): return n * 2"})
    more = more if "build_command" in more or not more else more | {"expect": [{"no_log": "boom"}]}
    reply = agent("prove", **till.check(**more))
    assert outcome(reply) == ("inconclusive", "inconclusive", "passed") and why in reply["summary"]


def test_a_noisy_failure_fits_the_reply_and_keeps_its_cause(agent, till):
    noise = (
        "print('ValueError: no price'); [print('é' * 150) for _ in range(9)]; raise SystemExit(1)"
    )
    till.write({"price.py": f"def total(n): {noise}"})
    till.commit()
    till.write({"price.py": f"def total(n): {noise.replace('ValueError', 'é')}"})
    command = f"{PYTHON} -c 'import price; price.total(1)'"
    reply = agent("prove", **till.check(steps=[], command=command, goal="é" * 400))
    assert outcome(reply) == ("not_fixed", "failed", "failed")
    assert reply["before"]["output"] == "ValueError: no price"


def test_a_recorded_failure_saves_the_build_and_is_in_the_report(agent, till, tmp_path):
    builds = tmp_path / "builds"
    check = till.check(build_command=f"echo >> {builds}", goal="<b>5</b> | doubles")
    check["expect"].append({"no_log": "boom|`bang`"})
    failed = agent.fails("verification_failed", "verify", **check)
    till.fix()
    reply = agent.ok("prove")
    assert reply["before"]["run"] == failed["run"] and len(builds.read_text()) == 2
    report = agent.ok("report", path="proof.md")
    page = MarkdownIt().enable("table").render(Path(report["path"]).read_text())
    assert page.count("<td>") == 9 and "<b>" not in page and "no_log: boom|`bang`" in page
    assert page.index("Proved") < page.index("total 6") < page.index("total 10\n")
    agent.ok("report", path="proof.md")  # it is known to be ours, and is no source
    html = Path(agent.ok("report")["path"]).read_text()
    assert "Before and after" in html and "total 6" in html and "<b>" not in html


def test_a_recorded_failure_does_not_serve_once_an_ignored_input_has_changed(agent, till):
    till.write({".gitignore": ".env\n", ".env": "1"})
    till.write({"price.py": "def total(n): return n * int(open('.env').read())\n"})
    till.commit()
    agent.fails("verification_failed", "verify", **till.check())
    till.write({".env": "2", "other.py": "# no fix"})
    assert outcome(agent("prove")) == ("not_discriminating", "passed", "passed")


@pytest.mark.parametrize("cause", ["stale", "cache/stale", "variable"])
def test_a_recorded_failure_does_not_serve_once_its_cause_is_removed(
    agent, till, monkeypatch, cause
):
    is_bad = f"os.path.exists({cause!r}) or 'TILL_BAD' in os.environ"
    till.write({"price.py": f"import os\ndef total(n): return n if {is_bad} else n * 2\n"})
    till.write({".gitignore": "/stale\ncache\n"})
    till.commit()
    if cause == "variable":
        monkeypatch.setenv("TILL_BAD", "1")
    else:
        till.write({cause: ""})
    agent.fails("verification_failed", "verify", **till.check())
    monkeypatch.delenv("TILL_BAD", raising=False)
    (till.folder / cause).unlink(missing_ok=True)
    till.write({"other.py": "# no fix"})
    assert outcome(agent("prove")) == ("not_discriminating", "passed", "passed")


def test_data_that_the_app_wrote_proves_nothing(agent, till):
    first_use = "import os\nN = 2 if os.path.exists('seen.json') else 1\nopen('seen.json', 'w')\n"
    till.write({"price.py": first_use + "def total(n): return n * N\n"})
    till.commit()
    agent.fails("verification_failed", "verify", **till.check())
    assert "No source differs" in agent.fails("invalid_input", "prove")["summary"]
    till.write({"other.py": "# no fix"})
    assert outcome(agent("prove")) == ("not_discriminating", "passed", "passed")


def test_the_checks_scripts_come_from_the_new_tree(agent, till):
    till.write({"ask.py": "raise SystemExit(1)"})
    till.commit()
    till.write({"ask.py": "import helper", "helper.py": "import price; print(price.total(5))"})
    check = till.check(steps=[], command=f"{PYTHON} ask.py", expect=[{"output": "10"}])
    assert "only the check differs" in agent.fails("invalid_input", "prove", **check)["summary"]
    till.fix()
    assert agent.ok("prove", **check)["before"]["output"] == "6"


def test_a_new_file_in_a_folder_that_the_check_names_is_on_both_sides(agent, till):
    till.fix()
    till.write({"cases/one.txt": "fine"})
    check = till.check(steps=[], command="grep -r fine cases", expect=[{"output": "fine"}])
    reply = agent("prove", **check)
    assert reply["proof"] == "not_discriminating" and "cases/one.txt" in reply["warnings"][0]


def test_a_running_server_gives_its_port_to_the_old_side(agent, till):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    listen = f"import socket; held = socket.create_server(('127.0.0.1', {port}))\n"
    till.write({"app.py": listen + (till.folder / "app.py").read_text()})
    till.commit()
    till.fix()
    agent.ok("verify", **till.check())
    agent.ok("prove")


def test_a_flow_on_a_branch_of_a_project_in_a_subfolder(till_in_subfolder):
    till, agent = till_in_subfolder, Agent(till_in_subfolder.folder)
    agent.configure(program=sys.executable, args=["-BS", str(till.folder / "app.py")], ready="up")
    git(till.top, "switch", "-qc", "fix")
    till.fix()
    till.commit()
    till.write({"later.py": ""})
    till.commit()
    step = {"send_input": {"text": "${N}", "match": "total"}}
    flow = {"launch": {}, "steps": [step], "expect": [{"log": "total 10"}], "settle_s": 0}
    till.write({"double.flow.yaml": json.dumps(flow)})
    reply = agent.ok("prove", path="double.flow.yaml", variables={"N": "5"})
    assert "merge base with main" in reply["summary"] and "total 6" in texts(reply["before"])


def test_a_compiled_crash_with_a_submodule_and_an_ignored_header(agent, project, tmp_path):
    library = tmp_path / "library"
    library.mkdir()
    (library / "at.h").write_text("#define AT 0\n")
    (project / "main.c").write_text(
        '#include "lib/at.h"\n#include "local.h"\nint one; int main() { return *(int *)AT + ZERO; }'
    )
    (project / ".gitignore").write_text("local.h\napp\n")
    (project / "local.h").write_text("#define ZERO 0\n")
    for folder in (library, project):
        git(folder, "init", "-q")
        if folder == project:
            git(project, "submodule", "add", str(library), "lib")
        git(folder, "add", "-A")
        git(folder, "commit", "-qm", "Start")
    (project / "lib/at.h").write_text("#define AT &one\n")
    check = {
        "program": "./app",
        "build_command": f"{need_program('clang', 'clang-19')} main.c -o app",
    }
    reply = agent.ok("prove", **check, expect=[{"app_exit": 0}])
    assert "SIGSEGV" in reply["before"]["summary"]
    reply = agent("prove", **check, expect=[{"no_log": "boom"}])
    assert reply["proof"] == "inconclusive" and "app_exit" in reply["error"]["hint"]


def test_an_editable_install_leads_to_the_old_tree(agent, till):
    (till.folder / "src").mkdir()
    (till.folder / "price.py").rename(till.folder / "src/price.py")
    till.write({".gitignore": ".venv\n"})
    till.commit()
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", till.folder / ".venv"], check=True
    )
    (packages,) = till.folder.glob(".venv/lib/*/site-packages")
    (packages / "till.pth").write_text(f"{till.folder / 'src'}\n")
    till.write({"src/price.py": "def total(n): return n * 2\n"})
    agent.ok("prove", **till.check(program=".venv/bin/python", args=["-B", "app.py"]))


def test_a_kill_leaves_the_repository_as_it_was(agent, till, tmp_path):
    till.fix()
    state, mark = till.state(), tmp_path / "building"
    words = ["prove", "--build-command", f"touch {mark}; sleep 60", "--", "true"]
    with subprocess.Popen([CLI, *words], cwd=till.top) as process:
        eventually(mark.exists)
        os.kill(process.pid, signal.SIGKILL)
    assert till.state() == state and list((store_root() / "old_trees").iterdir())
    agent.ok("prune", older_than_days=0, confirm=True)
    assert not list((store_root() / "old_trees").iterdir())


def test_bad_input(agent, till, tmp_path):
    def error(code, who=agent, **more):
        reply = who.fails(code, "prove", **till.check(**more))
        return f"{reply['summary']} {reply['error']['hint']}"

    assert "Nothing has been verified" in agent.fails("not_found", "prove")["summary"]
    assert "Pass base" in error("invalid_input")
    assert "no commit nope" in error("not_found", base="nope")
    assert "no commit --all" in error("not_found", base="--all")
    assert "the flow at path" in error("invalid_input", path="a.flow.yaml")
    (plain := tmp_path / "plain").mkdir()
    assert "not in a git repository" in error("unsupported", Agent(plain))
    git(plain, "init", "-q")
    assert "no commit yet" in error("unsupported", Agent(plain))
    git(till.top, "branch", "other")
    till.fix()
    till.commit()
    git(tmp_path, "clone", "-q", "--depth=1", till.top.as_uri(), "shallow")
    shallow = Agent(tmp_path / "shallow")
    assert "--unshallow" in error("not_found", shallow, base="HEAD~1")
    (tmp_path / "shallow/price.py").write_text("def total(n): return n * 3\n")
    shallow.ok("prove", **till.check(wanted=15))
    git(till.top, "switch", "-q", "other")
    git(till.top, "merge", "--no-ff", "--no-commit", "main")
    assert "A merge is in progress" in error("not_ready")
    agent.ok("prove", **till.check(base="HEAD"))


def test_what_git_does_not_show_is_on_both_sides(agent, till):
    uses = "open('uploads/a.log', 'w'); open('tmp/pids/a.pid', 'w')\n"
    uses += "def total(n): return n * int(open('factor').read())\n"
    till.write({"price.py": uses, "factor": "0", ".gitignore": "tmp\n"})
    till.commit()
    git(till.top, "update-index", "--skip-worktree", "factor")
    till.write({"factor": "2", "other.py": "# no fix"})
    for name in ("uploads", "tmp/pids"):
        (till.folder / name).mkdir(parents=True)
    assert outcome(agent("prove", **till.check())) == ("not_discriminating", "passed", "passed")


@pytest.mark.parametrize(
    ("total", "proof"),
    [
        ("n * 2 * os.path.exists('dist/page')", "inconclusive"),
        ("n * 2 + os.system('cat ../beside')", "inconclusive"),
        ("n + other.FIX * 5", "proved"),
        ("n", "not_fixed"),
    ],
)
def test_a_failure_that_the_scratch_copy_causes_proves_nothing(agent, till, total, proof):
    till.write({"price.py": f"import os, other\ndef total(n): return {total}\n"})
    till.write({".gitignore": "dist\n", "other.py": "FIX = 0"})
    till.commit()
    till.write({"../beside" if "beside" in total else "dist/page": "", "other.py": "FIX = 1"})
    reply = agent("prove", **till.check())
    assert reply["proof"] == proof
    assert ("scratch copy" in reply["summary"]) == (proof == "inconclusive")
    page = Path(agent.ok("report", path="proof.md")["path"]).read_text()
    assert f"** | **{reply['after']['verdict'].title()}** |" in page


@pytest.mark.parametrize("language", ["c", "python"])
def test_a_test_of_a_function_that_the_base_lacks_proves_nothing(agent, till, language):
    till.write({"price.c": ""})
    till.commit()
    till.write({"price.c": "int added(void) { return 0; }", "price.py": "total = added = int"})
    till.write({"tests/t.c": "int added(void); int main(void) { return added(); }"})
    command = f"{PYTHON} -c 'import price; price.added()'"
    if language == "c":
        command = f"{need_program('clang', 'clang-19')} *.c tests/t.c && ./a.out"
    reply = agent("prove", **till.check(steps=[], command=command, expect=[{"no_log": "boom"}]))
    assert outcome(reply) == ("inconclusive", "inconclusive", "passed")
