"""Where a phone believes that it is."""

from ..abilities.system_settings import Location
from .worker import worker_for


class DeviceLocation(Location):
    def simulate(self, place: tuple[float, float] | None) -> None:
        worker = worker_for(self.call, self.target)
        is_held = worker.ask("simulate_location", "simulating a location", place=place)
        if place and is_held:
            self.caveat = "The location lasts only while the phone stays connected to its worker."
        elif place:
            self.caveat = (
                "The phone confirms nothing, and keeps it until it is cleared or restarts."
            )
