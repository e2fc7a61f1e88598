"""Write the files that derive from the registry: `make generate`."""

import json
from pathlib import Path

from amplifier_module_tool_device_debugger.core.models import Reply, Request
from amplifier_module_tool_device_debugger.core.settings.model import Settings
from amplifier_module_tool_device_debugger.flows.schemas import flow_schema, settings_schema
from amplifier_module_tool_device_debugger.operations import help, registry, single_tool
from amplifier_module_tool_device_debugger.operations.help import groups

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "modules/tool-device-debugger/amplifier_module_tool_device_debugger"
TABLE_START = "<!-- The rest of this page is written by `make generate`. -->"


def table(parameters: list[help.Parameter], noun: str = "Parameter") -> list[str]:
    if not parameters:
        return []
    rows = [f"| `{p.name}` | {p.describe().replace('|', ', ')} |" for p in parameters]
    return [f"| {noun} | Type and meaning |", "|---|---|", *rows, ""]


def operations_reference() -> list[str]:
    lines = ["Every operation takes these:", "", *table(help.fields_of(Request))]
    for group, members in groups().items():
        lines += [f"## {group.capitalize()}", ""]
        for op in members:
            fields = [name for name in op.output.model_fields if name not in Reply.model_fields]
            facts = f"{op.risk.capitalize()}. Default deadline {op.timeout_s:g} s."
            facts += f" Tiers: {', '.join(help.tiers_of(op))}." if op.needs else ""
            facts += f" Reply: {', '.join(f'`{name}`' for name in fields)}." if fields else ""
            example = json.dumps({"operation": op.name, **op.example})
            lines += [f"### {op.name}", "", " ".join(op.description.split()), "", facts, ""]
            lines += [*table(help.own_parameters(op)), "```json", example, "```", ""]
    return lines


def page(path: Path, generated: list[str]) -> str:
    """The page's own opening, followed by what is generated."""
    opening = path.read_text("utf-8").partition(TABLE_START)[0]
    return "\n".join([opening + TABLE_START, "", *generated])


def generated_files() -> dict[Path, str]:
    spec = {
        "name": single_tool.NAME,
        "description": single_tool.description(),
        "input_schema": single_tool.input_schema(),
    }
    operations, settings = ROOT / "docs/operations.md", ROOT / "docs/settings.md"
    schemas = {"flow": flow_schema(registry.operations()), "settings": settings_schema()}
    return {
        **{
            ROOT / f"schemas/{name}.schema.json": json.dumps(schema, indent=1) + "\n"
            for name, schema in schemas.items()
        },
        PACKAGE / "frontends/amplifier/tool_spec.json": json.dumps(spec, indent=1) + "\n",
        operations: page(operations, operations_reference()),
        settings: page(settings, table(help.fields_of(Settings), "Setting")),
    }


if __name__ == "__main__":
    for file, text in generated_files().items():
        file.write_text(text, "utf-8")
