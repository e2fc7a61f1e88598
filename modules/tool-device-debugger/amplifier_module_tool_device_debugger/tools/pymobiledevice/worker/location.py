"""A simulated location."""

import contextlib

from .handlers import WorkerRequest
from .phone import library, major_version


async def simulate_location(request: WorkerRequest, place: list[float] | None) -> bool:
    """Sets it, or with no `place` clears it. True when it lasts only as long as this worker."""
    phone = request.phone
    async with phone.lockdown() as lockdown:
        is_held = major_version(lockdown) >= 17
    async with contextlib.AsyncExitStack() as stack:
        if is_held:
            service = await library("services.dvt.instruments.location_simulation")
            opening = service.LocationSimulation(
                await stack.enter_async_context(phone.instruments())
            )
        else:
            service = await library("services.simulate_location")
            opening = phone.developer_service(service.DtSimulateLocation)
        simulation = await stack.enter_async_context(opening)
        # First, since the end of its connection ends the simulation.
        if earlier := phone.held.pop("location", None):
            await earlier.aclose()
        await (simulation.set(*place) if place else simulation.clear())
        if place and is_held:
            phone.held["location"] = stack.pop_all()
    return is_held
