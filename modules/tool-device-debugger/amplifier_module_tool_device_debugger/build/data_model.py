"""Core Data models, and SwiftData's @Model classes as far as their text shows."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..core.call import Call
from ..tools.xcode_files import read_plist, read_xml
from .sources import code_of, own_files

Entity = dict[str, Any]
_MODEL_CLASS = re.compile(
    r"@Model\b(?>[^{};]{0,1000}?\bclass\s+(\w+)(?:\s*:\s*(\w+))?)[^{]{0,1000}+\{"
)
_PROPERTY = re.compile(
    r"(?P<before>(?:(?:@\w+|static|class|public|private|internal|fileprivate|weak|final)\b"
    r"(?:\((?:[^()]|\([^()]*\))*\))?\s+){0,12})"
    r"\b(?:var|let)\s+(?P<name>\w+)(?:\s*:\s*(?P<type>[^=\n{};]+))?(?P<computed>\s*\{)?"
)
_BRACE = re.compile("[{}]")


def entities_under(call: Call, folder: Path) -> list[Entity]:
    found: list[Entity] = []
    classes: list[Entity] = []
    for file in own_files(call, folder, ".xcdatamodel/contents", ".swift"):
        if file.suffix == ".swift":
            place = {"file": call.project.relative(file)}
            classes += (entity | place for entity in swift_data_entities(code_of(file)))
        elif _is_current(file.parent):
            place = {"file": call.project.relative(file.parent)}
            found += (entity | place for entity in core_data_entities(file))
    names = {entity["name"] for entity in classes}
    return found + [_with_relationships(entity, names) for entity in classes]


def _is_current(version: Path) -> bool:
    marker = version.parent / ".xccurrentversion"
    return not marker.is_file() or read_plist(marker).get("_XCCurrentVersionName") == version.name


def core_data_entities(contents: Path) -> Iterator[Entity]:
    for entity in read_xml(contents).findall("entity"):
        yield {
            "name": entity.get("name", ""),
            "kind": "Core Data",
            "parent": entity.get("parentEntity"),
            "attributes": {
                each.get("name", ""): each.get("attributeType", "Undefined")
                + ("?" if each.get("optional") == "YES" else "")
                for each in entity.findall("attribute")
            },
            "relationships": {
                each.get("name", ""): {
                    "destination": each.get("destinationEntity"),
                    "to_many": each.get("toMany") == "YES",
                }
                for each in entity.findall("relationship")
            },
        }


def swift_data_entities(code: str) -> Iterator[Entity]:
    for found in _MODEL_CLASS.finditer(code):
        yield {
            "name": found[1],
            "kind": "SwiftData",
            "parent": found[2],
            "attributes": {
                each["name"]: (each["type"] or "inferred").strip()
                for each in _PROPERTY.finditer(_own_level(code, found.end()))
                if not each["computed"] and not re.search("@Transient|static|class", each["before"])
            },
        }


def _own_level(code: str, start: int) -> str:
    """The body that starts here, with what is inside nested braces left out."""
    depth, parts = 0, []
    for brace in _BRACE.finditer(code, start):
        if depth == 0:
            parts.append(code[start : brace.end()])
        depth += 1 if brace[0] == "{" else -1
        start = brace.end()
        if depth < 0:
            break
    return "".join(parts)


def _with_relationships(entity: Entity, models: set[str]) -> Entity:
    attributes: dict[str, str] = entity["attributes"]
    links = {
        name: {"destination": kind.strip("[]?! "), "to_many": kind.startswith("[")}
        for name, kind in attributes.items()
        if kind.strip("[]?! ") in models
    }
    return entity | {
        "parent": entity["parent"] if entity["parent"] in models else None,  # else a protocol
        "attributes": {name: kind for name, kind in attributes.items() if name not in links},
        "relationships": links,
    }
