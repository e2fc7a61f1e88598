"""`ui`, `status_bar` and `location`."""

from collections.abc import Mapping

from .runner import Simctl

_UI_OPTIONS = {"text_size": "content_size"}
_SWITCH = {"enabled": True, "disabled": False}


def read_ui(simctl: Simctl, udid: str, option: str) -> str | bool | None:
    word = simctl.on("ui", udid, _UI_OPTIONS.get(option, option)).stdout.strip().lower()
    return None if word in ("", "unknown", "unsupported") else _SWITCH.get(word, word)


def set_ui(simctl: Simctl, udid: str, option: str, value: str | bool) -> None:
    word = value if isinstance(value, str) else "enabled" if value else "disabled"
    simctl.on("ui", udid, _UI_OPTIONS.get(option, option), word)


def override_status_bar(simctl: Simctl, udid: str, values: Mapping[str, object]) -> None:
    words = [word for name, value in values.items() for word in (_flag(name), str(value))]
    simctl.on("status_bar", udid, "override" if words else "clear", *words)


def has_status_bar_overrides(simctl: Simctl, udid: str) -> bool | None:
    """None when the listing is not the known heading, a rule, and a line for each override."""
    _, rule, rest = simctl.on("status_bar", udid, "list").stdout.rpartition("===\n")
    return bool(rest.strip()) if rule else None


def set_location(simctl: Simctl, udid: str, place: tuple[float, float] | None) -> None:
    simctl.on("location", udid, *(["set", "{:.7f},{:.7f}".format(*place)] if place else ["clear"]))


def _flag(name: str) -> str:
    first, *others = name.split("_")
    return f"--{first}{''.join(map(str.title, others))}"
