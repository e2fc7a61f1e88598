"""What every Amplifier session pays for this bundle."""

import json
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import Figure

from amplifier_module_tool_device_debugger.operations import single_tool

MOUNT = """
import time
began = time.perf_counter()
import amplifier_core
kernel_s = time.perf_counter() - began
import asyncio
from amplifier_core.testing import MockCoordinator

async def main():
    coordinator = MockCoordinator()
    began = time.perf_counter()
    from amplifier_module_tool_device_debugger import mount
    await mount(coordinator, {})
    assert coordinator.get("tools")["device_debugger"].input_schema
    print(time.perf_counter() - began, kernel_s)

asyncio.run(main())
"""


def figures(project: Path) -> Iterator[Figure]:
    runs = [subprocess.check_output([sys.executable, "-c", MOUNT]).split() for _ in range(7)]
    ours, kernel = (statistics.median(map(float, times)) for times in zip(*runs, strict=True))
    basis = f"{ours * 1e3:.1f} ms / {kernel * 1e3:.1f} ms"
    yield Figure(
        "import and mount, against importing amplifier_core", ours / kernel, 0.5, basis=basis
    )
    size = len(single_tool.description()) + len(json.dumps(single_tool.input_schema()))
    yield Figure("tool description and schema", size, single_tool.MAX_BYTES, "bytes")
