"""Findings about elements."""

from ..tools.accessibility.element import Element
from ..ui.scene import Scene
from .contract import Finding, Severity

_LISTED_REFS = 6


def about(scene: Scene, rule: str, severity: Severity, message: str, *elements: Element) -> Finding:
    refs = [scene.refs[element] for element in elements[:_LISTED_REFS]]
    return Finding(rule=rule, severity=severity, message=message, refs=refs)
