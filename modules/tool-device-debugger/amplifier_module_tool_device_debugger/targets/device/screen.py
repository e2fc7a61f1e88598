"""A phone's screen."""

from ...tools.driver import TreeReader
from ..abilities.screen import Screen
from .caption_reader import CaptionReader


class DeviceScreen(Screen):
    def reader(self) -> TreeReader:
        return CaptionReader(self)
