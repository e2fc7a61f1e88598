"""The least that a driver needs. Its program, `poke`, takes idb's arguments and only taps."""

from amplifier_module_tool_device_debugger.tools.hid_driver import HidDriver


class Poke(HidDriver):
    name = "Poke"
    program = "poke"
    install = "make install"
    upgrade = "Run: make install"

    def _describe(self):
        return self._run("ui", "describe-all", "--udid", self.udid)

    def tap(self, point, count=1):
        if count > 1:
            self._refuse()
        self._run("ui", "tap", f"{point.x:.0f}", f"{point.y:.0f}", "--udid", self.udid)

    def _refuse(self, *_, **__):
        raise self.cannot("do more than tap once", "Set ui_driver to auto.")

    long_press = swipe = _type_line = clear_text = press_key = press_button = _refuse
