"""A phone's screen: through WebDriverAgent while it answers, and otherwise as captions."""

from functools import cached_property

from ...core.errors import DebuggerError
from ...tools.driver import Driver, TreeReader
from ..abilities.screen import Screen
from ..runners import any_driver
from .caption_reader import CaptionReader


class DeviceScreen(Screen):
    def reader(self) -> TreeReader:
        if isinstance(runner := self._runner, Driver):
            return runner
        return _CaptionsInstead(self, runner) if runner else CaptionReader(self)

    def driver(self) -> Driver:
        if isinstance(self._runner, DebuggerError):
            raise self._runner
        return super().driver()

    @cached_property
    def _runner(self) -> Driver | DebuggerError | None:
        try:
            return any_driver(self.call, self.target)
        except DebuggerError as error:
            self.call.scope.check_cancelled()
            return error


class _CaptionsInstead(CaptionReader):
    def __init__(self, screen: Screen, failure: DebuggerError) -> None:
        super().__init__(screen)
        self._failure = failure

    def caveats(self) -> list[str]:
        return [self._failure.message, *super().caveats()]
