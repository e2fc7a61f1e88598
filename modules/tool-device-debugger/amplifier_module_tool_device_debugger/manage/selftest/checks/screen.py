"""The UI driver, on the controls of selftest's own app."""

from typing import Any

from ....core.errors import DebuggerError
from ....core.programs import find_program
from ....targets.abilities.screen import Screen
from ....targets.tiers import ability_of
from ....tools.accessibility.element import Rect, Tree
from ....tools.companion.connection import connect
from ....tools.companion.driver import ResidentIdb
from ....tools.companion.supervisor import COMPANION, boot_of
from ....tools.simctl.apps import pid_of
from ....tools.ui_drivers.program import HidDriver
from ....tools.versions import dotted
from ....ui.scene import Scene
from ..assumptions import BrokenError, UncheckedError, assumption, expect
from ..rig import BUNDLE_ID, Rig
from .output import start_probe
from .simctl import boot, install

_KINDS = {"switch": "switch", "name": "text_field", "secret": "secure_field"}


def shows(rig: Rig, selector: Any) -> bool:
    return bool(rig.reply("wait_for", selector=selector, timeout_s=rig.options.wait_s)["ok"])


def _open_controls(rig: Rig) -> None:
    """Relaunch the probe app, so that no keyboard or alert of an earlier check is in the way."""
    start_probe(rig)
    if not shows(rig, "Tap twice"):
        raise UncheckedError("The app's controls did not appear.")


@assumption(boot)
def tree(rig: Rig) -> str:
    """The driver prints a tree whose root has the screen's size, soon after a boot."""
    driver = ability_of(rig.call, rig.simulator, Screen).reader()

    def root() -> Rect | None:
        try:
            frame = driver.read().elements[0].frame
        except DebuggerError as error:
            if error.code != "not_ready":
                raise
            return None
        return frame if frame.w and frame.h else None

    found = rig.eventually(root, 0.5)
    if not found:
        raise BrokenError(f"{driver.name} gave no tree with a size.")
    rig.seen["frame"] = found
    return f"Read through {driver.name}."


@assumption(tree)
def version(rig: Rig) -> str:
    """The driver's version can be found, on which the refusal of one that drops input depends."""
    driver = ability_of(rig.call, rig.simulator, Screen).reader()
    if not isinstance(driver, HidDriver):
        raise UncheckedError(f"No version of {driver.name} is refused.")
    if driver.version is None:
        raise BrokenError(f"{driver.name} gave none, so it is taken to be recent.")
    return f"{driver.name} {dotted(driver.version)}."


@assumption(boot)
def resident(rig: Rig) -> str:
    """The boot has a launchd_sim, and idb's companion serves the pinned fb-idb on a socket."""
    if not find_program(COMPANION) or rig.call.settings.ui_driver not in ("auto", "resident"):
        raise UncheckedError(f"It needs {COMPANION}, and ui_driver set to auto or resident.")
    expect(boot_of(rig.udid), "No launchd_sim names the simulator, so a reboot cannot be noticed.")
    connect(rig.call, rig.udid)
    return "It connected."


@assumption(tree, install)
def controls(rig: Rig) -> str:
    """A SwiftUI switch, field and secure field are told apart, and keep their identifiers."""
    start_probe(rig)
    expect(shows(rig, {"identifier": "switch"}), "No element has the switch's identifier.")
    for identifier, kind in _KINDS.items():
        found = rig.ok("find", selector={"identifier": identifier}).get("matches", [])
        kinds = [match["type"] for match in found]
        expect(kind in kinds, f"The {kind} was read as {', '.join(kinds) or 'nothing'}.")
    return "All three were."


@assumption(resident, controls)
def in_app_reader(rig: Rig) -> str:
    """idb's in-app reader gives a control the same label and frame as the usual tree does."""
    _open_controls(rig)
    driver = ResidentIdb(rig.call, connect(rig.call, rig.udid))
    usual = next((e for e in driver.read().elements if e.label == "Tap twice"), None)
    if usual is None:
        raise UncheckedError("The app's controls did not stay.")
    if (fuller := driver.fuller_tree()) is None:
        raise UncheckedError("This companion has no in-app reader.")
    frames = [element.frame for element in fuller.elements if element.label == usual.label]
    is_alike = any(f.encloses(usual.frame) and usual.frame.encloses(f) for f in frames)
    expect(is_alike, f"The usual tree has {usual.frame}, and the fuller one {frames or 'nothing'}.")
    return "It does."


@assumption(controls)
def owner(rig: Rig) -> str:
    """The tree's root has the app's pid, by which another app in front is told from it."""
    stated = ability_of(rig.call, rig.simulator, Screen).reader().read().root.pid
    if stated is None:
        raise UncheckedError("This driver's tree has no pids.")
    actual = pid_of(rig.simctl, rig.udid, BUNDLE_ID)
    expect(stated == actual, f"The tree says {stated}, and the app is {actual}.")
    return "It has."


@assumption(tree, install)
def switch(rig: Rig) -> str:
    """A physical tap at the right of a row-wide switch flips it."""
    _open_controls(rig)
    reply = rig.ok("tap", selector={"identifier": "switch"})
    expect(reply.get("changed"), "Nothing changed.")
    return f"It reads {reply.get('readback')}."


@assumption(tree, install)
def double_tap(rig: Rig) -> str:
    """Two touches make a double tap, although AXe reads the tree between them."""
    _open_controls(rig)
    rig.ok("tap", selector="Tap twice", count=2)
    expect(shows(rig, "Tapped twice"), "The app saw no double tap.")
    return "The app saw one."


@assumption(tree, install)
def alert(rig: Rig) -> str:
    """An alert can be recognised by its shape, and answered."""
    _open_controls(rig)
    rig.ok("tap", selector="Ask")
    buttons = rig.ok("alert", wait_s=rig.options.wait_s).get("buttons", [])
    expect(sorted(buttons) == ["Cancel", "OK"], f"Its buttons were read as {buttons}.")
    expect(rig.ok("alert", action="accept").get("changed"), "It stayed.")
    return "It was read, and closed."


@assumption(tree, install)
def secure_field(rig: Rig) -> str:
    """A secure field shows one bullet for each character."""
    _open_controls(rig)
    reply = rig.ok("type_text", selector={"identifier": "secret"}, text="hush1234")
    expect(reply.get("verified"), "Its length could not be read back.")
    return "Its length was read back."


@assumption(tree, install)
def keyboard(rig: Rig) -> str:
    """The keyboard is recognised by its shape, so that what lies under it is not tapped."""
    _open_controls(rig)
    rig.ok("tap", selector={"identifier": "name"})
    driver = ability_of(rig.call, rig.simulator, Screen).reader()
    seen = rig.eventually(lambda: _with_keys(driver.read()), 0.5)
    if not seen:
        raise UncheckedError("No keys appeared: the simulator may have a hardware keyboard.")
    expect(Scene(seen).overlay("keyboard"), "Its keys were taken for the app's own buttons.")
    return "It was."


def _with_keys(tree: Tree) -> Tree | None:
    """Return the tree if it shows a keyboard. Only keys have labels of one character."""
    return tree if sum(len(element.label) == 1 for element in tree.elements) > 8 else None


@assumption(tree, install)
def shift(rig: Rig) -> str:
    """After our own boot the hardware keyboard is attached, so Shift arrives."""
    _open_controls(rig)
    reply = rig.reply("type_text", selector={"identifier": "name"}, text="A@B!")
    expect(reply.get("verified") and reply["summary"].startswith("Typed"), reply["summary"])
    return "Capitals and symbols arrived on the first try."


@assumption(tree, install)
def paste(rig: Rig) -> str:
    """Cmd-V pastes text outside ASCII, with no permission alert."""
    _open_controls(rig)
    with rig.transcript.withholding():
        reply = rig.reply("type_text", selector={"identifier": "name"}, text="Zürich")
    code = reply.get("error", {}).get("code", "no readback")
    expect(reply.get("verified"), f"type_text ended with {code}.")
    return "The field holds it."


@assumption(tree, install)
def prompt(rig: Rig) -> str:
    """An empty field shows its prompt in the tree, and typed text takes its place."""
    _open_controls(rig)
    found = rig.ok("find", selector={"identifier": "name"})["matches"]
    said = {match.get(key) for match in found for key in ("value", "placeholder")}
    expect("Name" in said, "The field has its prompt neither as its value nor as its placeholder.")
    _types_at_once(rig, "12345678")
    return "It does."


@assumption(prompt)
def batch(rig: Rig) -> str:
    """A clear and the text after it arrive in order, when AXe gets them as one batch."""
    _open_controls(rig)
    _types_at_once(rig, "12345678")
    _types_at_once(rig, "-1 #2")
    return "They did."


def _types_at_once(rig: Rig, text: str) -> None:
    reply = rig.reply("type_text", selector={"identifier": "name"}, text=text)
    expect(reply.get("verified") and reply["summary"].startswith("Typed"), reply["summary"])


def _open_layers(rig: Rig) -> None:
    _open_controls(rig)
    rig.ok("tap", selector="Layers")


@assumption(tree, install)
def hit_test(rig: Rig) -> str:
    """Of two buttons in one place, a hit test names the one in front, and gives its frame."""
    _open_layers(rig)
    driver = ability_of(rig.call, rig.simulator, Screen).reader()
    front = next((e for e in driver.read().elements if e.label == "Front"), None)
    if front is None or not driver.can_hit_test:
        raise UncheckedError(f"{driver.name} has no hit test, or the buttons did not appear.")
    answer = driver.hit_test(front.frame.center)
    if answer is None or answer.label != "Front":
        raise BrokenError(f"It named {answer.label if answer else 'nothing'}.")
    expect(answer.frame.encloses(front.frame, 2), f"Its frame was {tuple(answer.frame)}.")
    return "It did."


@assumption(tree, install)
def bars(rig: Rig) -> str:
    """A tab is listed or found by hit tests, and a toolbar covers only where it is drawn."""
    _open_layers(rig)
    reply = rig.reply("tap", selector="Tools")
    expect(reply.get("changed"), reply["summary"])
    expect(shows(rig, "Above the toolbar"), "The text above the toolbar was not seen as visible.")
    return "The tab was tapped, and the text above the toolbar is visible."


@assumption(tree)
def bridge(rig: Rig) -> str:
    """The accessibility bridge can be stopped with launchctl, and the tree then comes back."""
    if not ability_of(rig.call, rig.simulator, Screen).restart_accessibility():
        raise UncheckedError("This driver does not read through the bridge.")
    reply = rig.reply("ui_dump")
    expect(reply["ok"], reply["summary"])
    return "It came back."
