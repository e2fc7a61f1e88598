"""Keeping what steps type out of the launch that `restart` remembers.

Only the screen tells whether a field is secure. So text is stored once a step has been seen to
type it into a plain field; until then, and for good otherwise, only this process holds it.
"""

import secrets
from collections.abc import Sequence

from ..core.errors import DebuggerError
from .contract import Step, StepResult

_WITHHELD = "text_withheld"
_MAX_HELD = 1000
_held: dict[str, str] = {}


def withheld(
    steps: Sequence[Step], results: Sequence[StepResult] = (), known: Sequence[Step] = ()
) -> list[Step]:
    """The steps as they may be stored. `known` are those that the store has already."""
    stored = []
    for position, step in enumerate(steps):
        result = results[position] if position < len(results) else None
        is_plain = (result.ok and not result.secure) if result else False
        is_plain |= step in known and not (result and result.secure)
        if step["operation"] == "type_text" and step.get("text") and not is_plain:
            step = {**step, "text": None, _WITHHELD: _hold(str(step["text"]))}
        stored.append(step)
    return stored


def restored(steps: Sequence[Step]) -> list[Step]:
    whole = []
    for number, stored in enumerate(steps, 1):
        step = dict(stored)
        if token := step.pop(_WITHHELD, None):
            if token not in _held:
                raise DebuggerError(
                    "invalid_input",
                    f"The text of step {number} was not stored, since it may be a secret.",
                    "Pass steps again. With text_env instead of text, a step can be repeated.",
                )
            step["text"] = _held[token]
        whole.append(step)
    return whole


def _hold(text: str) -> str:
    token = secrets.token_hex(8)
    _held[token] = text
    if len(_held) > _MAX_HELD:
        _held.pop(next(iter(_held)), None)
    return token
