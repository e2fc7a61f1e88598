"""coverage=true, with real clang, real llvm-cov and real git."""

import json
import shlex

import pytest

from support.agent import python
from support.counters import CONTINUOUS, FLAGS, need_llvm
from support.example_mac import FAHRENHEIT, example_mac  # noqa: F401
from support.needs import need_program
from support.xcode_project import git

SHOP = """#include <stdio.h>
#define RATE 2
int refund(int amount);
static int price(int count) {
    if (count > 100) {
        return count * 2;
    }
    return count * 3;
}
int main(int argc, char **argv) {
    if (argc > 1) return refund(0);
    printf("price %d\\n", price(2));
    fflush(stdout);
    return getchar();
}
"""
REFUND = "int refund(int amount) {\n    return amount;\n}\n"
CHECK = {"program": "./shop", "ready": "price", "expect": [{"log": "price"}], "coverage": True}


class Shop:
    def __init__(self, agent):
        self.agent, self.folder, self.clang = agent, agent.project, shlex.quote(need_llvm())
        for name, text in {"shop.c": SHOP, "refund.c": REFUND, "prices.json": "{}"}.items():
            (self.folder / name).write_text(text)
        agent.configure(settle_s=0.2)
        git(self.folder, "init", "-q", "-b", "main")
        self.commit()

    def commit(self):
        git(self.folder, "add", "-A")
        git(self.folder, "commit", "-q", "-m", "Change")

    def edit(self, name, old, new):
        file = self.folder / name
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def build(self, flags=(*FLAGS, *CONTINUOUS), rest="*.c -o shop"):
        return f"{self.clang} {' '.join(flags)} {rest}"

    def verify(self, **more):
        return self.agent("verify", **({"build_command": self.build()} | CHECK | more))


@pytest.fixture
def shop(agent):
    return Shop(agent)


def names(reply, which):
    assert "changed_code" in reply, reply
    return [each["function"] for each in reply["changed_code"][which]]


def test_it_says_which_changed_functions_ran_while_the_app_still_runs(shop):
    need_program("llvm-cov", "llvm-cov-19")  # on Debian this one is older, and must not be chosen
    shop.edit("shop.c", "count * 3", "count * 4")
    shop.edit("shop.c", "RATE 2", "RATE 3")
    shop.edit("refund.c", "return amount", "return -amount")
    shop.edit("prices.json", "{}", "[]")
    reply = shop.verify()
    assert (reply["verdict"], reply["state"]) == ("passed", "running")
    assert "1 of 2 changed functions ran" in reply["summary"]
    code = reply["changed_code"]
    assert code["ran"] == [{"file": "shop.c", "line": 4, "function": "price"}]
    assert code["not_run"] == [{"file": "refund.c", "line": 1, "function": "refund"}]
    assert code["not_measured"] == [
        {"file": "shop.c", "reason": "line 2: in no compiled function"},
        {"file": "prices.json", "reason": "it has no counters"},
    ]


def test_a_check_that_never_enters_the_change_is_inconclusive(shop):
    shop.edit("refund.c", "return amount", "return -amount")
    shop.edit("shop.c", "fflush(stdout);", "fflush( stdout );  // main runs, but is the same")
    reply = shop.verify()
    assert reply["verdict"] == "inconclusive" and reply["checks"][0]["status"] == "passed"
    assert "never entered refund (refund.c:1)" in reply["summary"]
    assert names(reply, "ran") == []

    # The app as its own client counts. Another program with the same function does not.
    other = shop.build(rest="*.c ../extra.c -o ../other") + " && ../other x"
    (shop.folder.parent / "extra.c").write_text("int extra(void) { return 1; }")
    exits = {"expect": [{"exit_code": 0}], "build_command": ""}
    assert shop.verify(command=other, **exits)["verdict"] == "inconclusive"
    assert names(shop.verify(command="./shop x", **exits), "ran") == ["refund"]
    assert not list(shop.folder.glob("*.profraw"))


def test_earlier_runs_do_not_count(shop):
    shop.edit("refund.c", "return amount", "return -amount")
    reply = shop.verify(args=["x"], ready="", expect=[{"app_exit": 0}])
    assert (reply["verdict"], names(reply, "ran")) == ("passed", ["refund"])
    assert names(shop.verify(build_command=f"{shop.build()} && ./shop x"), "ran") == []


def test_a_changed_branch_that_was_not_taken_is_named(shop):
    shop.edit("shop.c", "count * 2", "count")
    shop.commit()
    reply = shop.verify(base="HEAD~1")
    assert reply["changed_code"]["ran"][0]["unreached_lines"] == [6]
    assert "but not the changed line shop.c:6" in reply["summary"]


def test_counters_survive_a_crash(shop):
    shop.edit("shop.c", "return count * 3", "return *(volatile int *)0")
    reply = shop.verify()
    assert (reply["verdict"], names(reply, "ran")) == ("failed", ["price"])


@pytest.mark.parametrize("flags", [[], *([FLAGS] if CONTINUOUS else [])])
def test_the_hint_has_the_flags_that_a_binary_lacks(shop, flags):
    shop.edit("shop.c", "count * 3", "count * 4")
    reply = shop.verify(build_command=shop.build(flags))
    assert reply["verdict"] == "inconclusive" and "changed_code" not in reply
    hinted = reply["error"]["hint"].partition(": clang ")[2].split()
    assert shop.agent.ok("restart", build_command=shop.build(hinted))["changed_code"]["ran"]


def test_a_library_behind_a_script_is_found(shop):
    shop.edit("refund.c", "return amount", "return -amount")
    library = shop.build(rest='-shared -fPIC refund.c -o "$PWD/lib/librefund.so"')
    program = shop.build(rest='shop.c "$PWD/lib/librefund.so" -o shop')
    reply = shop.verify(
        build_command=f"mkdir lib && {library} && {program}",
        program="sh",
        args=["-c", "./shop x; echo price; read line"],
    )
    assert (reply["verdict"], names(reply, "ran")) == ("passed", ["refund"])


def test_a_renamed_file_is_compared_with_what_it_was(shop):
    (shop.folder / "shop.c").rename(shop.folder / "the store.c")
    shop.edit("the store.c", "count * 3", "count * 4")
    reply = shop.verify()
    assert names(reply, "ran") == ["price"]
    assert reply["changed_code"]["not_measured"] == [{"file": "shop.c", "reason": "deleted"}]


def test_a_file_in_a_submodule_is_compared_with_the_pinned_commit(shop):
    inner = shop.folder / "kit"
    inner.mkdir()
    (shop.folder / "shop.c").rename(inner / "shop.c")
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-q", "-m", "Start"]):
        git(inner, *words)
    shop.commit()
    shop.edit("kit/shop.c", "count * 3", "count * 4")
    reply = shop.verify(build_command=shop.build(rest="*.c kit/*.c -o shop"))
    assert reply["changed_code"]["ran"] == [{"file": "kit/shop.c", "line": 4, "function": "price"}]


def test_the_counters_of_an_old_binary_prove_nothing(shop):
    shop.agent.ok("build", build_command=f"{shop.build()} && touch -t 202001010000 shop")
    shop.edit("shop.c", "count * 3", "count * 4")
    reply = shop.verify(build_command="")
    assert (reply["verdict"], names(reply, "ran")) == ("inconclusive", [])
    assert reply["changed_code"]["not_measured"][0]["reason"] == "edited since the build"


def test_what_cannot_be_measured_is_said_plainly(shop):
    assert "No source differs" in shop.verify()["summary"]
    shop.edit("prices.json", "{}", "[]")
    assert "no changed function could be measured (prices.json" in shop.verify()["summary"]
    reply = shop.agent("verify", **(CHECK | python("print('price'); input()")))
    assert reply["verdict"] == "inconclusive" and "Leave out coverage" in reply["error"]["hint"]


def test_a_flow_counts_from_its_launch(shop):
    shop.edit("shop.c", "count * 3", "count * 4")
    shop.agent.configure(build_command=shop.build())
    flow = shop.folder / "shop.flow.yaml"
    flow.write_text("version: 1\nlaunch: {program: ./shop, ready: price}\nexpect: [{log: price}]\n")
    assert names(shop.agent.ok("run_flow", path=flow.name, coverage=True), "ran") == ["price"]
    flow.write_text("version: 1\nsteps: [{run: {command: 'true'}}]\n")
    refusal = shop.agent.fails("invalid_input", "run_flow", path=flow.name, coverage=True)
    assert "launch" in refusal["summary"] and "coverage" in refusal["summary"]


def test_each_repeat_is_counted_by_itself(shop):
    shop.edit("refund.c", "return amount", "return -amount")
    once = "test -e ../once || { touch ../once; ./shop x; }"
    reply = shop.verify(command=once, expect=[{"exit_code": 0}], repeat=2)
    assert reply["runs"] == {"passed": 1, "failed": 0, "inconclusive": 1}


def test_a_proof_of_a_wide_change_stays_short_and_its_report_lists_the_functions(shop):
    shop.edit("shop.c", "count * 3", "count * 4")
    added = [f"int a_function_with_quite_a_long_name_{n}(void) {{ return 0; }}" for n in range(30)]
    (shop.folder / "added.c").write_text("\n".join(added))
    check = CHECK | {"expect": [{"log": "price 8"}], "build_command": shop.build()}
    reply = shop.agent.ok("prove", **check)
    assert names(reply, "ran") == ["price"] and len(json.dumps(reply)) <= 2000
    assert len(names(reply, "not_run")) + reply["changed_code"]["more"]["not_run"] == 30
    for name in ("proof.md", "proof.html"):
        shop.agent.ok("report", id=reply["run"], path=name)
        text = (shop.folder / name).read_text()
        for part in ("Changed code", "shop.c:4  price", "Never ran", "added.c:12 ", "and 18 more"):
            assert part in text


def test_a_fix_that_never_ran_is_not_proved(shop):
    shop.edit("shop.c", "RATE 2", "RATE 3")
    shop.edit("refund.c", "return amount", "return -amount")
    shop.edit("prices.json", "{}", "[]")
    check = CHECK | {"build_command": shop.build(), "command": "cat prices.json"}
    reply = shop.agent("prove", **(check | {"expect": [{"no_log": "x"}]}))
    assert (reply["proof"], names(reply, "not_run")) == ("inconclusive", ["refund"])
    assert "never entered refund" in reply["after"]["summary"]


def test_the_ios_example_is_proved_with_a_build_of_its_own(agent, example_mac):  # noqa: F811
    example_mac.count_with(need_llvm())
    example_mac.fix()
    file = example_mac.folder / "Weather/CityList.swift"
    file.write_text(file.read_text().replace("celsius: 15", "celsius: 16"))
    reply = agent.ok("prove", **FAHRENHEIT, coverage=True)
    assert (reply["proof"], reply["before"]["verdict"]) == ("proved", "failed")
    assert (names(reply, "ran"), names(reply, "not_run")) == (["fahrenheit"], ["save"])

    agent.ok("build")
    builds = [argv for argv in example_mac.stand_ins.calls("xcodebuild") if "build" in argv]
    folders = {
        "CLANG_COVERAGE_MAPPING=YES" in argv: argv[argv.index("-derivedDataPath") + 1]
        for argv in builds
    }
    assert folders[True] != folders[False]
    phone = next(t["id"] for t in agent.ok("list_targets")["targets"] if t["tier"] == "device")
    refusal = agent.fails("unsupported", "verify", **FAHRENHEIT, coverage=True, target=phone)
    assert "simulator" in refusal["error"]["hint"]
