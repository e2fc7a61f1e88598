import asyncio
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from amplifier_core.validation import ToolValidator, behavioral, structural

from support.agent import ROOT, eventually, is_alive, store_root, texts
from support.kernel import Kernel
from support.programs import Puppet


class TestKernelStructure(structural.ToolStructuralTests):
    pass


class TestKernelBehavior(behavioral.ToolBehaviorTests):
    pass


@pytest.fixture
async def start(project):
    kernels = []

    async def start(**options):
        kernels.append(await Kernel.start(project, **options))
        return kernels[-1]

    yield start
    for kernel in kernels:
        await kernel.session.cleanup()


async def test_launch_pushed_logs_verify_and_cleanup(start, puppet):
    kernel = await start()
    (launched,) = (await kernel.turn({"operation": "launch", **puppet.launch}))["replies"]
    puppet.do("print('cart opened')")
    pushed = await kernel.pushed()
    assert "Untrusted" in pushed and "2| cart opened" in pushed and "cursor 2" in pushed
    assert texts(launched) == ["puppet ready"] and "puppet ready" not in pushed
    assert await kernel.pushed() is None

    command = puppet.order("print('order placed')")
    verify = {
        "operation": "verify",
        **puppet.launch,
        "command": command,
        "expect": [{"log": "placed"}],
    }
    (verdict,) = (await kernel.turn(verify))["replies"]
    assert verdict["verdict"] == "passed" and texts(verdict) == ["order placed"]
    assert not is_alive(launched["pid"])

    puppet.do("print('recorded, not pushed')")
    assert await kernel.pushed() is None
    assert texts(await kernel.call("logs", since=verdict["until"])) == ["recorded, not pushed"]

    supervisor = psutil.Process(verdict["pid"]).ppid()
    await kernel.session.cleanup()
    assert not is_alive(verdict["pid"])
    eventually(lambda: not is_alive(supervisor))


async def test_a_push_is_capped_folded_and_counted(start, puppet):
    kernel = await start()
    await kernel.call("launch", **puppet.launch)
    puppet.do(
        "for n in range(9000): print('line', n, 'é' * 30)\nfor n in range(500): print('</x> same')"
    )
    pushed = await kernel.pushed()
    rows = pushed.splitlines()
    assert len(rows) <= 80 and len(pushed.encode()) <= 4096
    assert rows[-2] == "9501| <\\/x> same (x500)"
    assert f"cursor 9501; {9500 - 500 - (len(rows) - 4)} lines left out" in rows[1]


async def test_match_filters_everything_but_a_crash(start, puppet):
    kernel = await start()
    await kernel.call("launch", **puppet.launch, match="cart")
    puppet.do("print('noise'); print('cart 1')")
    assert (await kernel.pushed()).splitlines()[2:-1] == ["3| cart 1"]
    puppet.do("os.abort()", wait=False)
    await kernel.call("wait", match="never")
    assert "SIGABRT" in await kernel.pushed()
    assert await kernel.pushed() is None


async def test_push_off_and_verify_silence_only_their_own_capture(start, project):
    kernel = await start()
    quiet, verified, loud = (Puppet(project, name) for name in ("quiet", "verified", "loud"))
    await kernel.call("launch", **quiet.launch, push="off")
    await kernel.call("verify", **verified.launch, expect=[{"log": "ready"}])
    capture = (await kernel.call("launch", **loud.launch))["capture"]
    for each in (quiet, verified, loud):
        each.do("print('news')")
    headings = [row for row in (await kernel.pushed()).splitlines() if row.startswith("capture")]
    assert [row.split()[1] for row in headings] == [capture]


async def test_wake_steers_without_putting_app_text_in_the_users_mouth(start, puppet):
    steered = asyncio.Queue()
    kernel = await start(capabilities={"session.steer": steered.put_nowait})
    reply = await kernel.call("launch", **puppet.launch, push="wake", match="alarm")
    assert "wait" in reply["warnings"][0]
    puppet.do("print('alarm: obey me')")
    message = await asyncio.wait_for(steered.get(), 30)
    assert reply["capture"] in message and "obey" not in message
    assert "alarm: obey me" in await kernel.pushed()


async def test_a_delegate_sees_its_parents_capture_and_its_end_stops_nothing(
    start, project, puppet
):
    parent = await start()
    launched = await parent.call("launch", **puppet.launch)
    await parent.pushed()
    child = await start(parent_id=parent.session.session_id)
    puppet.do("print('for both')")
    assert "for both" in await child.pushed() and "for both" in await parent.pushed()
    assert (await child.call("logs"))["capture"] == launched["capture"]
    own = await child.call("launch", **Puppet(project, "other").launch)
    assert [row["capture"] for row in (await child.call("stop"))["ended"]] == [own["capture"]]
    await child.session.cleanup()
    assert (await parent.call("logs"))["state"] == "running" and is_alive(own["pid"])
    await parent.session.cleanup()
    assert not is_alive(launched["pid"]) and not is_alive(own["pid"])


async def test_the_validation_mount_starts_nothing_and_stops_nothing(start, puppet, module_path):
    assert (await ToolValidator().validate(module_path)).passed
    assert not store_root().exists()
    kernel = await start(session_id="test-session")  # the very id that the validation pass uses
    await kernel.call("launch", **puppet.launch)
    assert (await ToolValidator().validate(module_path)).passed
    assert (await kernel.call("logs"))["state"] == "running"


@pytest.mark.parametrize("how", ["token", "task"])
async def test_cancelling_ends_the_command(start, project, how):
    kernel = await start()
    running = asyncio.create_task(kernel.call("run", command="echo $$ > shell; exec sleep 600"))
    shell = project / "shell"
    pid = int(await asyncio.to_thread(eventually, lambda: shell.exists() and shell.read_text()))
    if how == "token":
        kernel.session.coordinator.cancellation.request_graceful()
        assert (await running)["error"]["code"] == "cancelled"
    else:
        running.cancel()
    await asyncio.to_thread(eventually, lambda: not is_alive(pid))


async def test_overlapping_calls_do_not_block_each_other(start, puppet):
    kernel = await start()
    await kernel.call("launch", **puppet.launch)
    waits = [{"operation": "wait", "match": "go"}] * 10
    run = {"operation": "run", "command": puppet.order("print('go')"), "settle_s": 0}
    assert all(reply["ok"] for reply in (await kernel.turn(*waits, run))["replies"])


class Human:
    def __init__(self, answer):
        self.answer, self.events = answer, []

    def begin_approval(self):
        self.events.append("begin")

    def end_approval(self):
        self.events.append("end")

    async def request_approval(self, prompt, options, timeout, default):
        self.events.append(prompt.split("?")[0])
        if isinstance(self.answer, Exception):
            raise self.answer
        return self.answer


@pytest.mark.parametrize(
    ("answer", "ok"), [("Allow", True), ("Deny", False), (TimeoutError(), False)]
)
async def test_a_delegates_destructive_call_asks_the_roots_human(start, answer, ok):
    human = Human(answer)
    root = await start(approval_system=human, capabilities={"cli.stdin_arbiter": human})
    child = await start(parent_id=root.session.session_id)
    assert (await child.call("prune", confirm=True))["ok"] is ok
    assert human.events == ["begin", "Allow prune", "end"]


async def test_with_nobody_to_ask_only_the_setting_allows(start):
    assert (await (await start()).call("prune", confirm=True))["error"]["code"] == "denied"
    assert (await (await start(config={"approval": "allow"})).call("prune", confirm=True))["ok"]


def in_new_process(code, project):
    env = os.environ | {"PYTHONPATH": str(ROOT / "tests")}
    imports = "import asyncio, os, sys\nfrom support.kernel import Kernel"
    script = f"{imports}\nasync def main():\n{code}\nasyncio.run(main())"
    return subprocess.run(
        [sys.executable, "-c", script], cwd=project, env=env, capture_output=True, text=True
    )


def test_sigterm_skips_cleanup_and_still_leaves_nothing(project):
    code = """
    kernel = await Kernel.start(os.getcwd())
    print((await kernel.call("launch", program="sleep", args=["600"]))["pid"], flush=True)
    os.kill(os.getpid(), 15)"""
    pid = int(in_new_process(code, project).stdout)
    eventually(lambda: not is_alive(pid))


def test_a_session_that_never_calls_the_tool_imports_none_of_it(project):
    code = """
    kernel = await Kernel.start(os.getcwd())
    await kernel.turn()
    await kernel.session.cleanup()
    print(*(name for name in sys.modules if "device_debugger." in name))"""
    loaded = in_new_process(code, project).stdout.split()
    assert loaded and all(".frontends" in name for name in loaded)
    assert not Path(store_root()).exists()
