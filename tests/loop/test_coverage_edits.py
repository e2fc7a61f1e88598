"""Which function an edit belongs to. A body is written here between « and »."""

import re

import pytest

from amplifier_module_tool_device_debugger.tools.llvm_cov import CodeRegion, CountedFunction
from amplifier_module_tool_device_debugger.verify.coverage.edits import (
    edited_functions,
    edits_between,
    words_of,
)

SOURCE = """let limit = 3
func first(a: Int) «{
    start()
    Button("é // not a comment") «{ tap(1) }»
    return 0
}»
int second(int b)
«{
    // a comment
    check(b);
    return 0;
}»
"""
ADDED = "int third(int c)\n«{\n    return 0;\n}»\n"


def edited(old, new, saved=str.encode):
    """Return the first line of each edited function, and the edited lines outside any."""
    functions, open_at = [], []
    for mark in re.finditer("[«»]", new):
        *above, row = re.sub("[«»]", "", new[: mark.start()]).split("\n")
        at = (len(above) + 1, len(row.encode()) + 1)
        if mark[0] == "«":
            open_at.append(at)
        else:
            body = CodeRegion(open_at.pop(), at, 1)
            functions.append(CountedFunction("f", "file", body, [body]))
    before, after = (re.sub("[«»]", "", text) for text in (old, new))
    words = words_of(saved(after))
    edits = edits_between(words_of(before.encode()), words)
    inside, outside = edited_functions(functions, words, edits)
    return [each.line for each in inside], outside


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("tap(1)", "tap(2)", ([4], [])),
        ("not a comment", "still text", ([2], [])),
        ("    start()\n", "", ([2], [])),
        ("    check(b);\n", "", ([8], [])),
        ("a: Int", "a: Double", ([2], [])),
        ("int b", "long b", ([8], [])),
        ("limit = 3", "limit = 4", ([], [1])),
        ("// a comment", "/* two\n lines */", ([], [])),
        ("check(b);", "check(\n  b\n);", ([], [])),
        ("    return 0;\n}»\n", "    return 0;\n}»\n" + ADDED, ([14], [])),
        ("int second", ADDED + "int second", ([8], [])),
    ],
)
def test_an_edit_belongs_to_the_innermost_function(old, new, expected):
    assert edited(SOURCE, SOURCE.replace(old, new)) == expected


def test_a_removed_function_changes_neither_neighbour():
    assert edited(SOURCE.replace("int second", ADDED + "int second"), SOURCE)[0] == []
    assert edited(SOURCE + ADDED, SOURCE)[0] == []


def test_the_line_above_a_rust_function_is_not_its_signature():
    source = "const RATE: i32 = 2;\n«fn price() -> i32 {\n    3\n}»\n"
    assert edited(source, source.replace("= 2", "= 4")) == ([], [1])
    assert edited(source, source.replace("-> i32", "-> i64")) == ([2], [])


def test_other_line_ends_and_a_byte_order_mark_are_no_edit():
    def saved(text):
        return text.replace("\n", "\r\n").encode("utf-8-sig")

    assert edited(SOURCE, SOURCE, saved) == ([], [])
    assert edited(SOURCE, SOURCE.replace("tap(1)", "tap(2)"), saved) == ([4], [])
