"""Writing a flow as a person would."""

import io
import sys
from collections.abc import Mapping
from typing import Any

import yaml

from ..core.json_texts import Place
from ..core.roles import Role
from .document import is_text, pasting_slip

_SHORT_MAPPING_CHARS = 70


def as_yaml(data: dict[str, Any], roles: Mapping[Place, Role] | None = None) -> str:
    """Format a flow. Given its `roles`, a short selector or list of arguments takes one line."""

    def compact(node: yaml.Node, value: Any, place: Place) -> None:
        if not roles or not isinstance(node, yaml.CollectionNode):
            return
        role, is_list = roles[place], isinstance(value, list)
        is_part = Role.SELECTOR in role or (is_list and Role.MAY_HOLD_PATH in role)
        if is_part and len(str(value)) < _SHORT_MAPPING_CHARS:
            node.flow_style = True
        for key, child in zip(range(len(value)) if is_list else value, node.value, strict=True):
            compact(child if is_list else child[1], value[key], (*place, key))

    root = _Dumper(io.StringIO(), sort_keys=False).represent_data(data)
    compact(root, data, ())
    return str(yaml.serialize(root, Dumper=_Dumper, allow_unicode=True, width=sys.maxsize))


class _Dumper(yaml.SafeDumper):
    """Indents lists, and quotes any text that would not be read back as it is."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_data(self, data: Any) -> yaml.Node:
        if data is None:
            return self.represent_scalar("tag:yaml.org,2002:null", "")
        node = super().represent_data(data)
        if isinstance(node, yaml.ScalarNode) and isinstance(data, str):
            is_odd = not data.isprintable() or not is_text(data) or pasting_slip(data)
            node.style = '"' if is_odd else None
        return node
