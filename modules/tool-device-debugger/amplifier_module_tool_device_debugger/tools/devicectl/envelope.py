"""The JSON that devicectl writes, whether it succeeded or not."""

import json
from dataclasses import dataclass
from typing import Any

from ...core.documents import dig
from ...core.text import decode_saved
from ..phone_faults import PhoneFault, cause_in

_CORE_DEVICE = "com.apple.dt.CoreDeviceError"
_CAUSES_BY_CODE = {1000: "absent", 1001: "no_service", 1011: "absent"}
_TEXT_KEYS = ("NSLocalizedDescription", "NSLocalizedFailureReason", "NSLocalizedRecoverySuggestion")


@dataclass(frozen=True)
class ErrorLink:
    domain: str
    code: int | None
    texts: dict[str, str]  # the strings of its userInfo


@dataclass(frozen=True)
class Envelope:
    info: dict[str, Any]
    result: dict[str, Any]
    errors: list[ErrorLink]  # outermost first

    @property
    def succeeded(self) -> bool:
        return self.info.get("outcome") == "success" and not self.errors

    def fault(self, phone: str) -> PhoneFault:
        """The outer error is often only a wrapper, so the whole chain is read."""
        said = [link.texts[key] for link in self.errors for key in _TEXT_KEYS if key in link.texts]
        cause = cause_in(" ".join(said))
        if cause == "failed":
            codes = (link.code or 0 for link in self.errors if link.domain == _CORE_DEVICE)
            cause = next(filter(None, map(_CAUSES_BY_CODE.get, codes)), cause)
        said = said or [f"{link.domain} {link.code}" for link in self.errors]
        detail = " ".join(dict.fromkeys(said[:1] + said[-2:])) or f"{self.info.get('outcome')}"
        return PhoneFault(cause, phone, "" if cause == "locked" else detail)


def read_envelope(data: bytes) -> Envelope | None:
    """None when this is not devicectl's JSON, or is cut short."""
    try:
        document = json.loads(decode_saved(data))
    except (ValueError, RecursionError):
        return None
    info, result = dig(document, "info"), dig(document, "result")
    if not isinstance(info, dict):
        return None
    return Envelope(
        info, result if isinstance(result, dict) else {}, _chain(dig(document, "error"))
    )


def _chain(error: Any) -> list[ErrorLink]:
    links = []
    while isinstance(error, dict):
        facts = error.get("userInfo")
        facts = facts if isinstance(facts, dict) else {}
        texts = {key: dig(value, "string") or value for key, value in facts.items()}
        links.append(
            ErrorLink(
                str(error.get("domain")),
                error["code"] if isinstance(error.get("code"), int) else None,
                {key: text for key, text in texts.items() if isinstance(text, str)},
            )
        )
        error = dig(facts, "NSUnderlyingError", "error")
    return links
