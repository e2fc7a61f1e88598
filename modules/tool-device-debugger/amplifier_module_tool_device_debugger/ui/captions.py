"""What a list of captions cannot rule out."""

import re

from ..tools.accessibility.element import Tree
from .selector import Selector
from .words import comparable, quoted

# save_button, login.email, saveButton: not what a label looks like.
_IDENTIFIER = re.compile(r"(?>[a-z]|\S*(?:[_.]\w|[a-z][A-Z]))\S*")


def doubt_of_absence(tree: Tree, selector: Selector) -> str | None:
    """Why an element that no caption matches may be on the screen all the same."""
    if tree.is_partial:
        return "only the first of its captions were read"
    by_identifier = selector.identifier or _IDENTIFIER.fullmatch(selector.name or "")
    if by_identifier and not any(element.identifier for element in tree.elements):
        return "these captions carry no identifiers"
    text = selector.name or selector.label or selector.label_contains
    if selector.within or selector.value is not None or (selector.type and not text):
        return "captions show no hierarchy, no values and only some types"
    # A caption joins a label to its value, and to traits that we may not know.
    wanted = comparable(text or "")
    for element in tree.elements if wanted else ():
        label = comparable(element.label)
        if f", {wanted}, " in f", {label}, " or (selector.label_contains and wanted in label):
            return f"the caption {quoted(element.label, 60)} may be it"
    return None
