"""Writing a flow as a person would."""

import math
from typing import Any

import yaml

from .document import is_text, pasting_slip

_SHORT_MAPPING_CHARS = 70


def as_yaml(data: dict[str, Any]) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=math.inf)


class _Dumper(yaml.SafeDumper):
    """Lists are indented, and a short selector or check stays on its line."""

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
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                is_part = key.value in ("selector", "visible", "not_visible", "args")
                if is_part and len(str(data.get(key.value))) < _SHORT_MAPPING_CHARS:
                    value.flow_style = True
        return node
