"""A class name has one meaning, so a search for it or a traceback cannot mislead."""

import ast
from collections import defaultdict
from pathlib import Path

import amplifier_module_tool_device_debugger as package


def test_no_class_name_is_defined_twice():
    root = Path(package.__file__).parent
    places = defaultdict(list)
    for file in root.rglob("*.py"):
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.ClassDef):
                places[node.name].append(f"{file.relative_to(root)}:{node.lineno}")
    assert "DebuggerError" in places
    assert {name: found for name, found in places.items() if len(found) > 1} == {}
