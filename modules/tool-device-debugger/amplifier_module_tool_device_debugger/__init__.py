"""The device_debugger tool for Amplifier."""

from collections.abc import Awaitable, Callable
from typing import Any

__amplifier_module_type__ = "tool"


async def mount(
    coordinator: Any, config: dict[str, Any] | None = None
) -> Callable[[], Awaitable[None]]:
    """Mount the tool and its log hook. Starts nothing, since Amplifier mounts twice."""
    # Supervisors import this package too, and must stay free of Amplifier and pydantic.
    from .frontends.amplifier.tool import mount_tool

    return await mount_tool(coordinator, config or {})
