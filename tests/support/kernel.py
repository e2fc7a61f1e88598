"""A real amplifier-core session, with a scripted model in place of a provider."""

import asyncio
import json
import sys
import types

from amplifier_core import AmplifierSession, ModelInfo, ProviderInfo
from amplifier_core.testing import MockContextManager


class ScriptedLoop:
    """Its prompt is a JSON list of calls, which it makes at once, as one model reply would."""

    async def execute(self, prompt, context, providers, tools, hooks, coordinator=None):
        result = await hooks.emit("provider:request", {"provider": "provider", "iteration": 1})
        result = await coordinator.process_hook_result(result, "provider:request", "loop")
        tool = tools["device_debugger"]
        results = await asyncio.gather(*map(tool.execute, json.loads(prompt)))
        assert all(each.success == each.output["ok"] for each in results)
        await hooks.emit("orchestrator:complete", {"status": "success"})
        return json.dumps(
            {"pushed": result.context_injection, "replies": [r.output for r in results]}
        )


class NoProvider:
    """Like OpenAI's module, it tells of vision in its list of models, and not in its own info."""

    name = "scripted"
    model = "sighted"
    capabilities = ("tools",)

    def get_info(self):
        about = {"capabilities": list(self.capabilities), "defaults": {"model": self.model}}
        return ProviderInfo(id=self.name, display_name=self.name, **about)

    async def list_models(self):
        sizes = {"context_window": 200_000, "max_output_tokens": 8000}
        return [
            ModelInfo(id=name, display_name=name, capabilities=can, **sizes)
            for name, can in [("sighted-20260101", ["tools", "vision"]), ("blind", ["tools"])]
        ]

    async def complete(self, request, **_): ...

    def parse_tool_calls(self, response): ...


def _provide(name, point, make):
    async def mount(coordinator, config=None):
        await coordinator.mount(point, make(), **({"name": name} if point == "providers" else {}))

    module = types.ModuleType(f"amplifier_module_{name}_scripted")
    module.mount = mount
    sys.modules[module.__name__] = module


class Kernel:
    @classmethod
    async def start(cls, project, config=None, capabilities=None, **session):
        _provide("loop", "orchestrator", ScriptedLoop)
        _provide("context", "context", MockContextManager)
        _provide("provider", "providers", NoProvider)
        plan = {
            "session": {"orchestrator": "loop-scripted", "context": "context-scripted"},
            "providers": [{"module": "provider-scripted"}],
            "tools": [{"module": "tool-device-debugger", "config": config or {}}],
        }
        kernel = cls()
        kernel.session = AmplifierSession(plan, **session)
        for name, value in {"session.working_dir": str(project), **(capabilities or {})}.items():
            kernel.session.coordinator.register_capability(name, value)
        await kernel.session.initialize()
        # A tool that fails to load is only logged.
        kernel.tool = kernel.session.coordinator.get("tools")["device_debugger"]
        return kernel

    async def turn(self, *calls):
        return json.loads(await self.session.execute(json.dumps(calls)))

    async def call(self, operation, **parameters):
        """A call in the middle of a turn, with no model request before it."""
        return (await self.tool.execute({"operation": operation, **parameters})).output

    async def pushed(self):
        """What the next model request is told, once the app's output is on disk."""
        await self.call("status")
        return (await self.turn())["pushed"]
