"""Running calls that overlap, for the front ends that live on an event loop."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:  # Amplifier loads this module at start-up, before anything needs core
    from ..core.documents import Json

T = TypeVar("T")
# Takes an "is it abandoned?" check, queues a call, and returns the function that runs it.
Admit = Callable[[Callable[[], bool]], Callable[[], "Json"]]


class OverlappingCalls:
    def __init__(self) -> None:
        # One thread, so that calls take their places in line in the order they were made.
        self._admissions = ThreadPoolExecutor(1)
        self.is_closed = False

    async def run(self, admit: Admit) -> Json:
        abandoned = threading.Event()
        admitted = self._admissions.submit(admit, lambda: abandoned.is_set() or self.is_closed)
        try:
            return await on_own_thread(lambda: admitted.result()())
        except asyncio.CancelledError:
            abandoned.set()
            raise

    def close(self) -> None:
        """Cancel whatever is still running."""
        self.is_closed = True
        self._admissions.shutdown(wait=False)


async def on_own_thread(work: Callable[[], T]) -> T:
    """Run `work` on a new thread: long waits would fill the loop's pool and stall the host."""
    executor = ThreadPoolExecutor(1)
    try:
        # Shielded, so that an admitted call always runs, and gives up its place in line.
        return await asyncio.shield(asyncio.wrap_future(executor.submit(work)))
    finally:
        executor.shutdown(wait=False)
