"""What dispatch does after a call: note it for `save_flow`, and keep a run for `report`."""

from typing import Any

from ..core.call import Call
from ..core.jobs.job import AREA as JOBS
from ..core.json_texts import Place, map_text
from ..core.redaction import MIN_SECRET_CHARS, BlanketRedactor, Redactor, secrets_of
from ..core.trail import InFlows, Trail, new_trail
from .contract import LAUNCHES, RUNS
from .journal import write_entry
from .variables import references, with_names

_SELECTOR_KEYS = ("selector", "within", "visible", "not_visible", "ignore")
_ONLY_FOR_THIS_CALL = ("project", "max_bytes", "target", "capture", "force", "keep_app", "push")


def record(call: Call, trail: Trail) -> None:
    if trail.parent:
        trail.parent.nested.append(trail)
        is_shown = trail.in_flows is InFlows.PICTURED or trail.operation in LAUNCHES
        if trail.take_picture and is_shown and "screenshot" not in trail.reply:
            with new_trail():  # so that the screenshot is no step of the run
                trail.picture = trail.take_picture()
        return
    selectors = {ref: keys for each in trail.walk() for ref, keys in each.selectors.items()}
    for each in trail.walk():
        each.parameters = _without_refs(each.parameters, selectors)
    secrets = secrets_of(trail, call.settings.env | _app_env(call, trail))
    reply = trail.reply
    if trail.operation in RUNS and reply.keys() & {"verdict", "capture"}:
        from .runs import save_run

        reply["run"] = save_run(call, trail, secrets)
    if trail.operation == "run_flow":
        if trail.parameters.get("keep_app"):  # what is done next starts from the flow's end
            write_entry(call, _entry(trail, {}) | {"parameters": {}}, starts_afresh=True)
    elif reply["ok"] or "verdict" in reply or (trail.operation in LAUNCHES and "capture" in reply):
        write_entry(call, _entry(trail, secrets), trail.operation in (*LAUNCHES, "attach"))


def _app_env(call: Call, trail: Trail) -> dict[str, str]:
    """What an earlier launch gave the app. A later command may well repeat its token."""
    capture = trail.reply.get("capture")
    redact = Redactor.load(call.store.entry(JOBS, capture)) if capture else Redactor()
    if isinstance(redact, BlanketRedactor):  # any word of a command may be that token
        commands = filter(None, (each.parameters.get("command") for each in trail.walk()))
        return {f"SECRET_COMMAND_{number}": line for number, line in enumerate(commands, 1)}
    return redact.env


def _without_refs(value: Any, selectors: dict[str, Any], key: str = "") -> Any:
    ref = value.get("ref") if isinstance(value, dict) else value
    if key in _SELECTOR_KEYS and isinstance(ref, str):
        return selectors.get(ref.strip().removeprefix("@"), value)
    if isinstance(value, dict):
        return {name: _without_refs(item, selectors, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_without_refs(item, selectors, key) for item in value]
    return value


def _entry(trail: Trail, secrets: dict[str, str]) -> dict[str, Any]:
    telling = {value: name for value, name in secrets.items() if len(value) >= MIN_SECRET_CHARS}
    used: set[str] = set()

    def hide(text: str, place: Place) -> str:
        if place[-1] == "operation":
            return text
        is_whole_secret = text in secrets and (place[-1] == "text" or place[-2:-1] == ("env",))
        hidden = with_names(text, place, {text: secrets[text]} if is_whole_secret else telling)
        used.update(set(references(hidden)) & set(secrets.values()))
        return hidden

    stated = {
        key: value for key, value in trail.parameters.items() if key not in _ONLY_FOR_THIS_CALL
    }
    return {
        "operation": trail.operation,
        "parameters": map_text(stated, hide),
        "variables": sorted(used),
        "ok": trail.reply["ok"],
        "target": trail.reply.get("target"),
        "started": trail.started,
        "ended": trail.ended,
    }
