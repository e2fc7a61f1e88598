"""Tracks one text field across reads of the screen while it is being filled."""

import contextlib
import re
import unicodedata
from collections.abc import Callable

from ..core.errors import DebuggerError
from ..tools.accessibility.element import FIELDS, Element
from .action import Action, ReachedElement
from .aim import Obstacle, aim
from .outline import counterpart, named, outline, overlay_name
from .scene import Scene

_PROBE = "1"  # every kind of keyboard and of field takes a digit
_CODE_CHARS = 8
_CODE_BOX_POINTS = 70
_PROMPT_CHARS = 60
_SAMPLE = re.compile(r"example|e\.g\.|^(?:you|your|name)\b|(?:\.\.\.|…)$")


class Field:
    def __init__(self, action: Action, reached: ReachedElement, is_secret: bool) -> None:
        self.action = action
        self.first = self.element = reached.element
        self.scene = self._before_typing = reached.scene
        self.is_secret = is_secret
        self.was_probed = False
        self.has_lost_shift = False
        self.has_focus = False  # typed text has been seen to arrive in it
        self._will_clear = False

    @property
    def can_paste(self) -> bool:
        return self.action.driver.can_paste and self.action.reader.screen.has_pasteboard

    @property
    def may_show_prompt(self) -> bool:
        """Whether the value reads like a prompt, which AXe and idb report just as they do content.

        A wrong guess costs only time: the readback decides.
        """
        element, value = self.element, self.element.value
        if not value or element.placeholder or self.is_secret or self.action.driver.knows_focus:
            return False
        if len(value) > _PROMPT_CHARS or self._may_submit_itself() or self.scene.was_typed(value):
            return False
        is_its_name = value.casefold() in (element.label.casefold(), element.identifier.casefold())
        is_wording = value[0].isalpha() and not value[0].islower()
        return is_its_name or is_wording or bool(_SAMPLE.search(value))

    def refresh(
        self, is_done: Callable[[Element], bool] | None = None, may_stay: bool = False
    ) -> None:
        """Let the screen settle, and find the field in it again."""

        def has_arrived(scene: Scene) -> bool:
            now = counterpart(self.scene, self.element, scene)
            return now is None or is_done is None or is_done(now)

        self._follow(self.action.settle(self.scene, has_arrived, may_stay))

    def _follow(self, scene: Scene | None) -> None:
        element = counterpart(self.scene, self.element, scene) if scene else None
        if scene is None or element is None:
            raise self._lost(scene)
        self.scene, self.element = scene, element
        self.is_secret |= element.type == "secure_field"

    def _lost(self, scene: Scene | None) -> DebuggerError:
        alert = scene and scene.overlay("alert")
        why = (
            f"in front is {overlay_name(scene, alert)}" if scene and alert else "it left the screen"
        )
        error = DebuggerError(
            "mismatch",
            f"Input was sent, but the {named(self.first)} cannot be read back: {why}.",
            "Look at the screen before typing again; a form may have submitted itself.",
            verified=False,
            outline=outline(scene) if scene and not self.is_secret else None,
        )
        return self.action.with_effects(error, scene)

    def focus(self, replaces: bool, will_clear: bool = False) -> None:
        """Tap the field, twice if need be.

        `replaces` says that text is about to be erased. `will_clear` says that the caller clears
        whatever the field then holds, so that a trial digit need not be deleted.
        """
        self._will_clear = will_clear
        for _ in range(2):
            self.action.reader.hit_tests.ask_about(self.scene, self.element)
            point = aim(self.scene, self.element)
            if isinstance(point, Obstacle):
                raise self.action.not_hittable(self.scene, self.element, point)
            had_keyboard = self.scene.overlay("keyboard") is not None
            self.action.driver.tap(point)
            # With a hardware keyboard, or one that is already up, focus changes no tree.
            self.refresh(may_stay=not self.action.driver.knows_focus)
            if self._has_focus(replaces, had_keyboard):
                return
        raise DebuggerError(
            "not_hittable",
            f"The {named(self.first)} did not take the focus after two taps; no text was entered.",
            "Check that it is editable, and that nothing invisible lies over it.",
        )

    def _has_focus(self, replaces: bool, had_keyboard: bool) -> bool:
        driver = self.action.driver
        if driver.knows_focus:
            focused = driver.focused_frame()
            return focused is not None and self.element.frame.holds(focused.center)
        fields = [e for e in self.scene.items if e.type in FIELDS]
        if len(editing := [e for e in fields if "IsEditing" in e.traits]) == 1:
            return editing[0] is self.element or self.element.type not in FIELDS
        brought_keyboard = not had_keyboard and self.scene.overlay("keyboard")
        # Test the focus only if typing into the wrong field would erase text or expose a secret.
        if not (replaces or self.is_secret) or len(fields) < 2 or brought_keyboard:
            return True
        if self._may_submit_itself():
            return not replaces or self._takes_a_delete()
        return self._takes_a_digit()

    def _takes_a_delete(self) -> bool:
        """Test the focus with a delete. If another field loses a character, retype it."""
        driver, before = self.action.driver, self.scene
        driver.press_key("delete")
        self.refresh()
        if (stray := self._other_changed_field(before)) is None:
            return True
        old = counterpart(self.scene, stray, before)
        if not old or not driver.can_type(old.value[-1:]):  # such as a password's bullet
            raise DebuggerError(
                "mismatch",
                f"The tap did not move the focus, and a delete went to {named(stray)}.",
                "Type that field's text again, then repeat this call.",
                verified=False,
            )
        driver.type_text(old.value[-1:])
        self.refresh()
        return False

    def _takes_a_digit(self) -> bool:
        """Test the focus by typing a digit, seeing which field gets it, and deleting it."""
        before, had = self.scene, self.element.value
        leaves_digit = self._will_clear and (self.action.driver.keeps_secrets or not self.is_secret)
        self._probe(_PROBE, is_brief=leaves_digit)
        stray = self._other_changed_field(before)
        if stray or (self.element.value != had and not leaves_digit):
            self.action.driver.press_key("delete")
            self.refresh()
        return stray is None

    def _may_submit_itself(self) -> bool:
        """Whether one more digit could complete a code or a PIN, and so use up an attempt."""
        value = self.element.value
        is_code = value.isdigit() or self.element.type == "secure_field"
        return (is_code and 0 < len(value) < _CODE_CHARS) or self.element.frame.w < _CODE_BOX_POINTS

    def _probe(self, digit: str, is_brief: bool = False) -> None:
        """Type a digit. With `is_brief`, one read that shows it in this field is enough."""
        self.was_probed = True
        self.action.driver.type_text(digit)
        if is_brief and (scene := self.action.try_read()):
            now = counterpart(self.scene, self.element, scene)
            if now and now.value != self.element.value and now.frame == self.element.frame:
                self._follow(scene)
                return
        self.refresh()

    def _other_changed_field(self, before: Scene) -> Element | None:
        """Find another field that has changed while this one has not."""
        own = counterpart(self.scene, self.element, before)
        if own and own.value != self.element.value:
            return None
        values = {(e.identifier, e.label, e.value) for e in before.items if e.type in FIELDS}
        others = (e for e in self.scene.items if e.type in FIELDS and e is not self.element)
        return next((e for e in others if (e.identifier, e.label, e.value) not in values), None)

    def take_back_stray(self, text: str) -> Element | None:
        """If the text went into another field, delete it there and return that field."""
        stray = self._other_changed_field(self._before_typing)
        if stray:
            old = counterpart(self.scene, stray, self._before_typing)
            # A field with a limit may have taken only some of it.
            grew = old and stray.value != text and stray.value.startswith(old.value)
            taken = len(stray.value) - len(old.value) if old and grew else len(text)
            self.action.driver.press_key("delete", times=min(taken, len(text)))
        return stray

    def check_no_stray(self, text: str) -> None:
        """Fail if the text went into another field, after deleting just that text from it."""
        if stray := self.take_back_stray(text):
            raise DebuggerError(
                "mismatch",
                f"The text went into {named(stray)}, not {named(self.first)}, and as many "
                "deletes were sent after it.",
                "The tap did not move the focus. Check both fields with ui_dump, then try again.",
                verified=False,
            )

    def clear(self, thoroughly: bool = False) -> None:
        """Empty the field. `thoroughly` also deletes key by key, as Cmd-A fails on some layouts."""
        driver = self.action.driver
        if length := len(self.element.value):
            driver.clear_text(length)
            if thoroughly:
                driver.press_key("delete", times=length)
                self.refresh()

    def was_cleared_of(self, earlier: str) -> bool:
        """Whether the earlier text is gone. The field may now show a placeholder instead."""
        value = self.element.value
        return not value or value not in earlier or self.shows_placeholder()

    def shows_placeholder(self) -> bool:
        """Whether the value is only a placeholder, which a typed digit replaces entirely."""
        had = self.element.value
        self._probe("2" if had == _PROBE else _PROBE)
        if self.element.value == had:  # the digit was refused, so a delete would remove real text
            return False
        is_placeholder = len(self.element.value) == 1
        self.action.driver.press_key("delete")
        self.refresh()
        return is_placeholder

    def enter(
        self, text: str, pastes: bool, expected: str, slowly: bool = False, clears: bool = False
    ) -> None:
        """Type or paste the text. With `clears`, the keys that empty the field go with it."""
        if not text:
            return
        driver, screen = self.action.driver, self.action.reader.screen
        self._before_typing = self.scene
        with screen.pasteboard_holding(text) if pastes else contextlib.nullcontext():
            with contextlib.nullcontext() if slowly else driver.batch():
                if clears:
                    self.clear()
                if pastes:
                    driver.press_key("v", ["command"])
                else:
                    driver.type_text(text, slowly)
            self.refresh(lambda element: _holds(element, expected))

    def holds(self, text: str) -> bool:
        return _holds(self.element, text)


def _holds(element: Element, text: str) -> bool:
    composed = unicodedata.normalize("NFC", text)
    if element.type == "secure_field":
        # Whether a bullet stands for a code point or a UTF-16 unit is not documented.
        units = len(text.encode("utf-16-le")) // 2
        return len(element.value) in (len(text), len(composed), units)
    return unicodedata.normalize("NFC", element.value) == composed
