"""A simulator's appearance, status bar and location."""

from collections.abc import Mapping

from ...tools.simctl import settings
from ...tools.simctl.runner import Simctl
from ..abilities.system_settings import Appearance, Location, StatusBar
from .lookup import no_effect


class SimulatorAppearance(Appearance):
    def read(self, option: str) -> str | bool | None:
        return settings.read_ui(Simctl.of(self.call), self.target.id, option)

    def change(self, option: str, value: str | bool) -> None:
        settings.set_ui(Simctl.of(self.call), self.target.id, option, value)


class SimulatorStatusBar(StatusBar):
    def override(self, values: Mapping[str, object]) -> None:
        simctl = Simctl.of(self.call)
        settings.override_status_bar(simctl, self.target.id, values)
        if settings.has_status_bar_overrides(simctl, self.target.id) is (not values):
            raise no_effect("status_bar", "its list of overrides does not show the change")


class SimulatorLocation(Location):
    caveat = "The location was not observed: simctl accepted it, and cannot read it back."

    def simulate(self, place: tuple[float, float] | None) -> None:
        settings.set_location(Simctl.of(self.call), self.target.id, place)
