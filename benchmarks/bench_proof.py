"""What `prove` costs beside one `verify`, on the example shop, which has no build."""

import json
import shlex
import shutil
import sys

from harness import Figure, compare

from support.agent import ROOT, Agent
from support.xcode_project import git

_CHECK = {
    "command": f"{shlex.quote(sys.executable)} quote.py 100 HALF",
    "expect": [{"log": "quoted .*total.: 50"}, {"no_log": "ERROR"}],
}
# Waiting for late lines hides what prove adds, so it is also measured with no wait.
_QUICK = _CHECK | {"expect": _CHECK["expect"][:1], "settle_s": 0}


def figures(project):
    for name, check, runs in (("the demo's check", _CHECK, 3), ("settle_s=0", _QUICK, 9)):
        yield from _figures(project / name, name, check, runs)


def _figures(shop, name, check, runs):
    shutil.copytree(ROOT / "examples/shop", shop)
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        git(shop, *words)
    agent, replies = Agent(shop), []
    agent.configure(program=sys.executable)
    agent.fails("verification_failed", "verify", **check)
    source = shop / "shop.py"
    source.write_text(source.read_text().replace('"HALF": "50"', '"HALF": 50'))

    def verify():
        agent.ok("verify", **check)

    def prove(force):
        replies.append(agent.ok("prove", **check, force=force))
        assert ("run" in replies[-1]["before"]) != force

    yield compare(f"prove from a record, {name}", lambda: prove(False), verify, 1.2, runs)
    yield compare(f"prove from a scratch tree, {name}", lambda: prove(True), verify, 2.3, runs)
    yield Figure("its reply", max(len(json.dumps(each)) for each in replies), 2000, "bytes")
    agent.ok("terminate")
