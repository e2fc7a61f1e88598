"""The flags of the settings for coding agents, which `debug` and `lldbinit` share."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from ..lldb_plugin.options import OPTIONS, resolve

Command = TypeVar("Command", bound=Callable[..., None])


def handoff_flags(for_plugin: bool) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for name, option in reversed(OPTIONS.items()):
            if for_plugin or not option.is_for_plugin:
                flag = f"--{name}/--no-{name}" if option.is_switch else f"--{name}"
                usual = f" Default: {option.spell(option.default)}." if option.default else ""
                metavar = "|".join(option.choices) or None
                add = click.option(flag, default=None, metavar=metavar, help=option.help + usual)
                command = add(command)
        return command

    return decorate


def stated_settings(flags: dict[str, Any]) -> dict[str, Any]:
    try:
        return {
            name: value if isinstance(value, bool) else OPTIONS[name].parse(value, f"--{name}")
            for name, value in flags.items()
            if value is not None
        }
    except ValueError as error:
        raise click.UsageError(str(error)) from None


def all_settings(stated: dict[str, Any]) -> dict[str, Any]:
    try:
        return resolve(stated, os.environ)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
