"""Expectations of the screen."""

from typing import TYPE_CHECKING

from pydantic import Field

from ...ui.models import Selecting
from ..verdict import Check
from .base import Expectation

if TYPE_CHECKING:
    from ..evidence import Observation

_LOOK_AT_SCREEN = "Check the outline and the screenshot for what stood in the way."


class VisibleExpectation(Expectation):
    usage = "{visible:selector}"
    reads_screen = True

    visible: Selecting = Field(description="An element must be visible.")

    @property
    def can_end_early(self) -> bool:
        return True

    def is_waiting(self, seen: "Observation", since: int) -> bool:
        return False  # the screen has a wait of its own, after the log's

    def judge(self, seen: "Observation") -> Check:
        presence = seen.screen.find(self.visible)
        if seen.screen.gap or presence.is_in_doubt:
            return self.result("inconclusive", presence.detail, _LOOK_AT_SCREEN)
        return self.result("passed" if presence.element else "failed", presence.detail)


class NotVisibleExpectation(Expectation):
    usage = "{not_visible:selector}"
    reads_screen = True

    not_visible: Selecting = Field(description="None may be on the screen.")

    def judge(self, seen: "Observation") -> Check:
        presence = seen.screen.find(self.not_visible)
        if presence.is_gone or presence.element:
            return self.result("passed" if presence.is_gone else "failed", presence.detail)
        return self.result("inconclusive", presence.detail, _LOOK_AT_SCREEN)
