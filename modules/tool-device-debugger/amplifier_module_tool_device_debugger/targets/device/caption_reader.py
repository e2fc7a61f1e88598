"""Reading a phone's screen with nothing installed on it: captions, and no geometry."""

from ...tools.accessibility.captions import Caption, caption_tree
from ...tools.accessibility.element import Tree
from ...tools.driver import TreeReader
from ..abilities.ability import Ability
from .worker import worker_for

_MAX_ELEMENTS = 300
_WALK_S = 60.0


class CaptionReader(TreeReader):
    name = "the accessibility inspector"

    def __init__(self, screen: Ability) -> None:
        self._screen = screen
        self._is_whole = True

    def read(self) -> Tree:
        worker = worker_for(self._screen.call, self._screen.target)
        walk = worker.ask("captions", "reading the screen's captions", _WALK_S, limit=_MAX_ELEMENTS)
        self._is_whole = walk["is_whole"]
        return caption_tree((Caption(*one) for one in walk["elements"]), not self._is_whole)

    def caveats(self) -> list[str]:
        found = [
            "These are VoiceOver captions with no geometry: visible means that VoiceOver reaches "
            "it, and a label may include a value. start_wda gives frames and input."
        ]
        if not self._is_whole:
            found.append(f"Only the first {_MAX_ELEMENTS} elements were read.")
        return found
