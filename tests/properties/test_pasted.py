"""Files that came through a web page or a word processor."""

import pytest

from amplifier_module_tool_device_debugger.core.errors import DebuggerError
from amplifier_module_tool_device_debugger.flows.document import Document, as_yaml
from support import specimens as s
from support.readers import READERS


@pytest.mark.parametrize(
    ("check", "slip"),
    [
        ("no_log: \u201cerror\u201d", "curly quotes"),
        ("no_log: \u2018error\u2019", "curly quotes"),
        ('{"no_log":\xa0"error"}', "a non-breaking space"),
        ("no_log: error\xa0", "a non-breaking space"),
        ("no_log: error\xa0# none at all", "a non-breaking space"),
        ("{log: paid, count:\xa01}", "a non-breaking space"),
    ],
)
def test_a_check_that_would_mean_something_else_is_refused(agent, check, slip):
    with pytest.raises(DebuggerError, match=f"line 3: it has {slip}"):
        READERS["flow"](agent, f"version: 1\nexpect:\n  - {check}\n".encode())


def test_a_flow_can_still_say_such_text(project):
    file = project / "a.flow.yaml"
    texts = ["\u201cOslo\u201d", "Total:\xa012"]
    labels = ["12\xa0€", "\u201cWeather\u201d would like to use \u201cMaps\u201d", "Don\u2019t"]
    file.write_text(as_yaml({"saved": texts}) + f"typed: [{', '.join(labels)}]", "utf-8")
    assert Document(file, file.name).data == {"saved": texts, "typed": labels}


def test_a_no_break_space_parts_arguments_unless_it_is_quoted(agent):
    settings = READERS["settings"](agent, '{"args": "--city\xa0\'Le\xa0Mans\' #1"}'.encode())
    assert settings.args == ["--city", "Le\xa0Mans", "#1"]


@pytest.mark.parametrize("log", [s.BUILD_LOG, s.TEST_LOG], ids=["build", "test"])
def test_a_log_with_no_break_spaces_is_explained_the_same(agent, log):
    clean, pasted = (
        READERS["build log"](agent, log.replace(" ", space).encode()) for space in " \xa0"
    )
    assert pasted == clean
