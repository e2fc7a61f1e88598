"""`type_text`: focuses a field, types, and reads the field back to verify the text."""

import re
import unicodedata
from typing import Any

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.models import Failure
from ..core.text import counted
from ..targets.abilities.screen import Screen
from ..tools.accessibility.element import FIELDS, Element
from .action import Action
from .field import Field
from .keyboard import NO_KEYBOARD_HINT, lost_shift, needs_shift, paste_from_menu
from .models import Selector, TypeReply, TypeText
from .outline import named
from .scene import Scene
from .selectors import ambiguous, contenders, prompted_fields, resolve
from .text import quoted, shown

_MAX_SLOW_CHARS = 120
_REDACTED = "<secret>"
_MIN_REDACTED_CHARS = 3


def type_text(call: Call, request: TypeText, screen: Screen) -> TypeReply:
    text = re.sub(r"\r\n?", "\n", _text_of(call, request))
    action = Action(call, request, screen)
    reached = action.reach(request.selector, request.wait_s, _choose_field)
    is_secret = request.secure or bool(request.text_env) or reached.element.type == "secure_field"
    submits = request.submit
    if reached.element.type != "text_view" and text.endswith("\n"):
        text, submits = text[:-1], True
    field = Field(action, reached, is_secret)
    try:
        _check_can_enter(field, text)
        if reached.element.type == "secure_field" and needs_shift(text):
            screen.attach_keyboard()  # beforehand, since bullets would not show a lost Shift
        action.begin(reached.scene, anew=True)
        reply = _fill(field, text, request.append)
        if not field.is_secret and text and field.element.value != field.first.value:
            action.reader.memory.note_typed(field.element.value)
        after: Scene | None = field.scene
        if submits and reply.verified:
            action.driver.press_key("return")
            reply.summary += ", then pressed return"
            after = action.settle(field.scene)
        action.report(reply, after, reached)
    except DebuggerError as error:
        if not field.is_secret:
            raise
        redacted = _redacted(error.to_json(), text)
        raise DebuggerError.from_json(redacted).with_evidence(secure=True) from None
    if not reply.verified and not reply.error:
        hint = "The app may format or limit the field, or autocorrect it: check readback."
        hint = NO_KEYBOARD_HINT if field.has_lost_shift else hint
        reply.error = Failure(code="mismatch", message=reply.summary, hint=hint)
    if not field.is_secret:
        return reply
    reply.secure = True
    # The diff could show the text, or most of it, in a field that is not a secure one.
    reply.diff = re.sub(r'value="(?:[^"\\]|\\.)*"', f"value={_REDACTED}", reply.diff or "")
    said = reply.model_dump(include={"diff", "logs", "crash"})
    return TypeReply.model_validate(reply.model_dump() | _redacted(said, text))


def _text_of(call: Call, request: TypeText) -> str:
    if request.text_env is None:
        return request.text or ""
    return call.secret_in(request.text_env)


def _choose_field(scene: Scene, selector: Selector) -> Element:
    """Resolve a selector to a text field, preferring the field to a caption of the same name."""
    fields = [element for element in contenders(scene, selector) if element.type in FIELDS]
    if not fields and selector.index is None:
        prompted = prompted_fields(scene, selector)
        fields = list(filter(scene.is_visible, prompted)) or prompted
    if len(fields) > 1:
        raise ambiguous(scene, selector, fields)
    element = fields[0] if fields else resolve(scene, selector)
    inside = [e for e in scene.tree.below(element) if e.type in FIELDS]
    if len(inside) == 1:
        return inside[0]
    if element.type in FIELDS or element.type == "other":  # a custom field has no known type
        return element
    raise DebuggerError(
        "invalid_input",
        f"The {named(element)} is not a text field; nothing was sent.",
        "Select the field itself: ui_dump lists fields as text_field, search_field, "
        "secure_field and text_view.",
    )


def _check_can_enter(field: Field, text: str) -> None:
    """Refuse text that cannot be entered safely, before the field is changed."""
    driver = field.action.driver
    if field.is_secret and not driver.keeps_secrets:
        raise DebuggerError(
            "unsupported",
            f"{driver.name} would put secret text on a command line, which any process can read; "
            "it was not typed.",
            "Use AXe: brew install cameroncooke/axe/axe",
        )
    if "\n" in text and field.element.type in FIELDS - {"text_view"}:
        raise DebuggerError(
            "invalid_input",
            f"The {named(field.element)} holds one line, and the text has several.",
            "Leave out the line breaks; submit=true presses return at the end.",
        )
    if not driver.can_type(text) and not field.can_paste:
        raise driver.cannot(
            "type characters that a US keyboard lacks, nor paste them here",
            "Use a current AXe, or WebDriverAgent. Nothing was sent.",
        )


def _fill(field: Field, text: str, appends: bool) -> TypeReply:
    driver = field.action.driver
    had = field.element.value
    # If it already shows the text, or as many bullets, the readback passes even if no key arrives.
    looked_right = bool(text) and not appends and field.holds(text)
    if text and not appends and not looked_right and field.may_show_prompt:
        if _types_over_prompt(field, text):
            return _outcome(field, text, "Typed into", is_verified=True)
        had = field.element.value
    if not field.has_focus:
        field.focus(replaces=bool(had) and not appends, will_clear=bool(text) and not appends)
    _check_can_enter(field, text)  # some fields show only now that they are secure
    # Focus may remove a placeholder, which is not content, or empty a secure field, which was.
    kept = (had if field.is_secret else field.element.value) if appends else ""
    looked_right |= bool(text) and not appends and field.holds(text)  # with a trial digit
    # An empty field may show its placeholder as its value, so confirm that it was cleared.
    confirms_clear = not text or looked_right
    if confirms_clear:
        had = field.element.value if field.was_probed else had
        if not appends:
            field.clear()
        field.refresh()
        if not appends and not (field.was_cleared_of(had) or _clears_with_keyboard(field, had)):
            return _outcome(field, text, "Could not clear", is_verified=False)
    is_its_placeholder = looked_right and field.holds(text)
    clears = not appends and not confirms_clear
    field.enter(text, pastes=not driver.can_type(text), expected=kept + text, clears=clears)
    if is_its_placeholder and field.holds(text) and field.shows_placeholder():
        return _outcome(field, text, "Only its placeholder shows in", is_verified=False)
    if not text or field.holds(kept + text):
        did = "Typed into" if text else "Added nothing to" if appends else "Cleared"
        return _outcome(field, text, did, is_verified=True)
    field.check_no_stray(text)
    if kept and field.is_secret:  # what it held cannot be read, so it cannot be typed again
        return _outcome(field, kept + text, "Typed into", is_verified=False)
    return _try_again(field, kept, text)


def _types_over_prompt(field: Field, text: str) -> bool:
    """Type without clearing, which erases nothing wherever the focus is. Return if that did it."""
    field.focus(replaces=False)
    if field.is_secret:  # it shows only now that it is secure
        return False
    shown_before = field.element.value
    field.enter(text, pastes=not field.action.driver.can_type(text), expected=text)
    if field.holds(text):
        return True
    field.has_focus = field.element.value != shown_before
    if field.take_back_stray(text):
        field.refresh()
    return False


def _clears_with_keyboard(field: Field, had: str) -> bool:
    """Clear the field again, since Cmd-A does nothing without a hardware keyboard."""
    if not field.action.reader.screen.attach_keyboard():
        return False
    field.clear(thoroughly=True)
    return field.was_cleared_of(had)


def _try_again(field: Field, kept: str, text: str) -> TypeReply:
    """Enter the text again: slowly if keys were lost, or by pasting if wrong ones arrived."""
    only_lost_keys = _is_subsequence(field.element.value, kept + text) or field.is_secret
    field.has_lost_shift = field.can_paste and lost_shift(field.element.value, text)
    may_lack_keyboard = field.has_lost_shift or not field.action.driver.can_type(text)
    is_attached = may_lack_keyboard and field.action.reader.screen.attach_keyboard()
    field.clear(thoroughly=True)
    emptied = field.element.value
    whole = text if field.element.value == kept else kept + text  # `kept` was the placeholder
    is_slow_enough = only_lost_keys and len(whole) <= _MAX_SLOW_CHARS
    can_type = field.action.driver.can_type(whole)
    pastes = field.can_paste and not (can_type and (is_slow_enough or field.is_secret))
    if field.has_lost_shift and is_attached and can_type:
        field.enter(whole, False, whole)
        how = "After attaching the hardware keyboard, typed into"
    else:
        if pastes or can_type:
            field.enter(whole, pastes, whole, slowly=len(whole) <= _MAX_SLOW_CHARS)
        how = f"On a second try, {'pasted' if pastes else 'typed slowly'} into"
    value = field.element.value
    lost_command = pastes and value.lower() in (emptied.lower(), "v")
    if not field.holds(whole) and field.can_paste and (lost_command or lost_shift(value, text)):
        if value != emptied:
            field.clear(thoroughly=True)
        if paste_from_menu(field, whole):
            how = "From the edit menu, pasted into"
    return _outcome(field, whole, how, field.holds(whole))


def _outcome(field: Field, wanted: str, did: str, is_verified: bool) -> TypeReply:
    value = field.element.value
    reply = TypeReply(summary=f"{did} {named(field.first)}", verified=is_verified)
    if field.is_secret:
        holds, instead = counted(len(value), "character"), str(len(wanted))
    else:
        holds, instead = quoted(value, 80), quoted(wanted, 80)
    if wanted or not is_verified:
        reply.readback = holds if field.is_secret else shown(value)
        is_other = not is_verified and not field.holds(wanted)
        reply.summary += f", which holds {holds}" + (f", not {instead}" if is_other else "")
    if not field.action.driver.knows_focus:
        name = field.action.driver.name
        field.action.warnings.append(f"{name} cannot report focus; only the readback was checked.")
    if field.was_probed:
        field.action.warnings.append("To test the field, a digit was typed and then deleted.")
    return reply


def _is_subsequence(part: str, whole: str) -> bool:
    rest = iter(unicodedata.normalize("NFC", whole))
    return all(character in rest for character in part)


def _redacted(value: Any, secret: str) -> Any:
    """Remove the secret from JSON, since the app may have logged or shown it."""
    if isinstance(value, str) and len(secret) >= _MIN_REDACTED_CHARS:
        return value.replace(quoted(secret, len(secret))[1:-1], _REDACTED).replace(
            secret, _REDACTED
        )
    if isinstance(value, dict):
        return {k: v if k == "code" else _redacted(v, secret) for k, v in value.items()}
    return [_redacted(item, secret) for item in value] if isinstance(value, list | tuple) else value
