"""Commands that need an optional dependency."""

import importlib.util

import click

from ...core.distribution import DISTRIBUTION


def require_extra(extra: str, module: str) -> None:
    if importlib.util.find_spec(module) is None:
        source = "git+URL@main#subdirectory=modules/tool-device-debugger"
        raise click.ClickException(
            f"This needs the {extra} extra. With URL as this project's git address, run:\n"
            f'  uv tool install --force "{DISTRIBUTION}[{extra}] @ {source}"\n'
            f'or, in a checkout: pip install "./modules/tool-device-debugger[{extra}]"'
        )
