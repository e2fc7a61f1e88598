"""Capturing what is already running."""

from abc import ABC, abstractmethod

from ...core.errors import DebuggerError
from .ability import Ability
from .launching import App, SourcePlan


class LogAttacher(Ability, ABC):
    does = "capture the output of something that it did not launch"

    @abstractmethod
    def to_app(self, bundle_id: str) -> tuple[App, SourcePlan]: ...

    @abstractmethod
    def to_process(self, name: str) -> tuple[App, SourcePlan]: ...

    def to_predicate(self, predicate: str) -> tuple[App, SourcePlan]:
        raise DebuggerError(
            "unsupported",
            f"The {self.target.tier} tier's log takes no predicate.",
            "Pass bundle_id or process, and filter with logs grep.",
        )
