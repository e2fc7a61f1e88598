"""Add today's public names to the list that every later release must keep. Run it at a release."""

from pathlib import Path
from typing import get_args

import click

from amplifier_module_tool_device_debugger.core.errors import Code
from amplifier_module_tool_device_debugger.core.settings.model import Settings
from amplifier_module_tool_device_debugger.frontends.cli.main import cli
from amplifier_module_tool_device_debugger.operations.describing import fields_of
from amplifier_module_tool_device_debugger.operations.registry import operations

RELEASED = Path(__file__).parents[1] / "tests/compatibility/released_interface.txt"


def interface() -> dict[str, set[str]]:
    def names(model: type) -> set[str]:
        fields = fields_of(model)
        return {f.name for f in fields} | {f"{f.name}={c}" for f in fields for c in f.choices}

    found = {"error codes": set(get_args(Code)), "settings": names(Settings)}
    for name, operation in operations().items():
        found[f"{name} takes"] = names(operation.input)
        found[f"{name} replies"] = names(operation.output)
    context = click.Context(cli)
    for name in set(cli.list_commands(context)) - set(operations()):
        command = cli.get_command(context, name)
        flags = {flag for parameter in command.params for flag in parameter.opts}
        found[f"command {name}"] = {flag for flag in flags if flag.startswith("-")}
    return found


def released() -> dict[str, set[str]]:
    rows = [line.partition(":") for line in RELEASED.read_text().splitlines()]
    return {subject: set(names.split()) for subject, _, names in rows}


if __name__ == "__main__":
    old, new = released(), interface()
    merged = {key: old.get(key, set()) | new.get(key, set()) for key in sorted(old | new)}
    RELEASED.write_text("".join(" ".join([f"{k}:", *sorted(v)]) + "\n" for k, v in merged.items()))
