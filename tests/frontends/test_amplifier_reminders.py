"""What the model and the person are told about unverified edits, in a real kernel session."""

import pytest

from support.agent import store_root
from support.kernel import Kernel
from support.xcode_project import git

CHECK = {"command": "cat app.py", "expect": [{"output": "total"}]}


class Display(list):
    def show_message(self, message, level="info", source="hook"):
        self.append(message)


@pytest.fixture
def edit(project):
    def edit(total):
        (project / "app.py").write_text(f"print('total {total}')\n")

    edit(1)
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        git(project, *words)
    return edit


@pytest.fixture
async def session(project):
    kernels = []

    async def session(**options):
        shown = Display()
        kernels.append(await Kernel.start(project, display_system=shown, **options))
        return kernels[-1], shown

    yield session
    for kernel in kernels:
        await kernel.session.cleanup()


async def reminded(kernel):
    """What a turn added to the model's history."""
    history = kernel.session.coordinator.get("context").messages
    known = len(history)
    await kernel.turn()
    return "".join(message["content"] for message in history[known:]) or None


async def test_one_reminder_until_a_pass_and_a_notice_for_each_new_edit(session, agent, edit):
    agent.ok("run", **CHECK)
    kernel, shown = await session()
    assert await reminded(kernel) is None and not shown
    edit(2)
    assert "app.py" in await reminded(kernel)
    assert await reminded(kernel) is None
    assert len(shown) == 1 and "ended unverified" in shown[0]
    edit(3)
    assert await reminded(kernel) is None and len(shown) == 2
    await kernel.turn({"operation": "run", **CHECK})
    assert await reminded(kernel) is None and len(shown) == 2
    edit(4)
    assert "after the last passed verdict" in await reminded(kernel)


async def test_a_project_with_no_verdict_must_opt_in(session, edit):
    kernel, shown = await session()
    opted, _ = await session(config={"gate": True})
    assert await reminded(opted) is None
    edit(2)
    assert "app.py" in await reminded(opted)
    assert await reminded(kernel) is None and not shown


async def test_edits_before_the_projects_first_verdict_count(session, edit):
    kernel, shown = await session()
    await kernel.turn()
    await kernel.turn()
    assert not store_root().exists()
    edit(2)
    await kernel.turn({"operation": "run", "command": "false"})
    assert "failed" in shown[0] and "app.py" in shown[0]


async def test_silence_for_earlier_edits_delegates_and_projects_that_opt_out(session, agent, edit):
    agent.ok("run", **CHECK)
    edit(2)
    root, shown = await session()
    delegate, _ = await session(parent_id=root.session.session_id)
    assert await reminded(root) is None
    edit(3)
    assert await reminded(delegate) is None
    agent.configure(gate=False)
    assert await reminded(root) is None and not shown
    (agent.project / ".device-debugger.json").write_text("{broken")
    assert await reminded(root) is None


async def test_a_file_that_the_first_tool_deletes_is_noticed(session, edit, project):
    kernel, _ = await session(config={"gate": True})
    await kernel.turn()
    await kernel.session.coordinator.hooks.emit("tool:pre", {"tool_name": "bash"})
    (project / "app.py").unlink()
    assert "app.py" in await reminded(kernel)
