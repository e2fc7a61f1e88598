"""The UI driver, on Apple's Settings app. These need no compiler."""

from ....tools.simctl import apps
from ..assumptions import UncheckedError, assumption, expect
from ..rig import Rig
from .screen import shows, tree
from .simctl import SETTINGS_APP

_GENERAL = {"label": "General", "index": 0}
_IN_ENGLISH = ["-AppleLanguages", "(en)"]  # a new simulator takes the Mac's language


def _open_settings(rig: Rig) -> None:
    apps.launch(rig.simctl, rig.udid, SETTINGS_APP, _IN_ENGLISH, {}, [])
    if not shows(rig, _GENERAL):
        raise UncheckedError("Settings did not show a row named General.")


# Typing comes first, since Settings may reopen on the page that it was left on.
@assumption(tree)
def type_text(rig: Rig) -> str:
    """Typed keys reach the search field, select-all replaces them, and the tree shows its value."""
    _open_settings(rig)
    fields = ({"type": kind, "index": 0} for kind in ("search_field", "text_field"))
    field = next((each for each in fields if rig.reply("find", selector=each).get("count")), None)
    if field is None:
        raise UncheckedError("The first page of this Settings has no search field in its tree.")
    for text in ("Keyboard 1", "About"):
        reply = rig.ok("type_text", selector=field, text=text)
        expect(reply.get("verified"), f"{text!r} was read back as {reply.get('readback')!r}.")
    return "Two texts were read back."


@assumption(tree)
def tap(rig: Rig) -> str:
    """A tap on General, at the tree's coordinates, opens its page."""
    _open_settings(rig)
    expect(rig.ok("tap", selector=_GENERAL).get("changed"), "The screen did not change.")
    expect(shows(rig, {"label": "About", "index": 0}), "The screen changed, but shows no About.")
    return "It shows About."
