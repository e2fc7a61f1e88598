"""A project file that has been edited by hand, or pasted together."""

import pytest

from amplifier_module_tool_device_debugger.core.errors import DebuggerError
from support.readers import READERS

CLEAN = READERS["project"].specimens[0]


def read(agent, text):
    return READERS["project"](agent, text.encode())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (" ", "\u00a0"),
        ("    ", "\u00a0\u00a0 "),
        ("name = Weather;", "name =\u202fWeather\u200b;"),
        ("name = Weather;", "// name = Old;\n name = Weather;"),
        ("name = Weather;", '/* a */ /* "b */ name = Weather/* c */;'),
        ("name = Weather;", 'script = "cd C:\\\\"; name = Weather;'),
        ("// !$*UTF8*$!", "// !$*UTF8*$! {generated}\n/* by hand */"),
    ],
)
def test_it_reads_as_the_clean_one(agent, old, new):
    assert old in CLEAN
    assert read(agent, CLEAN.replace(old, new)) == read(agent, CLEAN)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("My\u00a0App // new", "My\u00a0App // new"),
        (r"M\U00e9t\U00e9o", "Météo"),
        (r"a\\new \"b\"", r'a\new "b"'),
    ],
)
def test_quoted_text_keeps_its_meaning(agent, written, meant):
    project = read(agent, CLEAN.replace("name = Weather", f'name = "{written}"'))
    assert project.targets[0].name == meant


def test_a_curly_quote_is_refused_with_its_line(agent):
    with pytest.raises(DebuggerError, match="line 13 should be a straight quote"):
        read(agent, CLEAN.replace("name = Weather", "name = \u201cWeather\u201d"))


def test_a_missing_semicolon_is_refused_with_its_line(agent):
    text = CLEAN.replace("name = Weather;", '/* a\n */ note = "b\\n\n"; name = Weather')
    with pytest.raises(DebuggerError, match=r"Expected ; .* on line 15"):
        read(agent, text)
