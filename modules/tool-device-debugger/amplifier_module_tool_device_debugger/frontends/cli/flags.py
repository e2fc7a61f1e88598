"""An operation as a command with flags. Values pass through as text, for dispatch to parse.

The commands are built from generated data, so that help and completion import no model.
"""

import functools
import json
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import click

from .terminal import PERSON_REPLY_BYTES, finish, run_call, terminal_caller, wants_json

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_USAGE_FILE = Path(__file__).with_name("usage.json")  # `make generate` writes it
_POLL_S = 0.1
_FIRST_LINES = 20
_TRAILING_KEY = "device_debugger.trailing"


class Flag(NamedTuple):
    """A parameter, as the command line takes it."""

    name: str
    type: str
    item_type: str | None
    choices: list[str]
    description: str


class Usage(NamedTuple):
    """What the command line knows of an operation, or of another command, before it runs."""

    name: str
    group: str | None  # None for a command that is no operation
    description: str
    positional: str | None
    flags: list[Flag]

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]

    @property
    def takes_program(self) -> bool:
        return any(flag.name == "program" for flag in self.flags)


@functools.cache
def usages() -> dict[str, Usage]:
    """Return every command by name, in the order in which --help lists them."""
    rows = json.loads(_USAGE_FILE.read_bytes())
    return {row["name"]: Usage(**row | {"flags": [Flag(*f) for f in row["flags"]]}) for row in rows}


class _OperationCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Keep what follows `--` for the app, and let `--keep_app` stand for `--keep-app`."""
        if "--" in args:
            split = args.index("--")
            args, ctx.meta[_TRAILING_KEY] = args[:split], args[split + 1 :]
        flags = {flag for parameter in self.params for flag in parameter.opts}
        for position, word in enumerate(args):
            flag, equals, value = word.partition("=")
            if flag.replace("_", "-") in flags:
                args[position] = flag.replace("_", "-") + equals + value
        self._refuse_repeats(ctx, args)
        return super().parse_args(ctx, args)

    def _refuse_repeats(self, ctx: click.Context, args: list[str]) -> None:
        """Refuse a repeated flag, of which Click would silently keep the last value."""
        if ctx.resilient_parsing:
            return
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for option in given:
            is_single = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
            if is_single and given.count(option) > 1:
                raise click.UsageError(f"{option.opts[0]} can be given only once.", ctx)


def operation_command(operation: Usage) -> click.Command:
    parameters = operation.flags
    options = [option for parameter in parameters for option in _options(parameter)]
    options.append(
        click.Option(["--json", "as_json"], is_flag=True, help="Print the reply itself.")
    )
    if operation.name == "logs":
        options.append(click.Option(["-f", "--follow"], is_flag=True, help="Keep printing lines."))
    if operation.name in ("verify", "restart", "run_flow"):
        text = "For git bisect run: exit with 125 for a commit that cannot be judged."
        options.append(click.Option(["--bisect"], is_flag=True, help=text))

    def invoke(as_json: bool, words: tuple[str, ...], follow: bool = False, **values: Any) -> None:
        raw = {"operation": operation.name}
        raw |= {p.name: _value(p, values) for p in parameters if _value(p, values) is not None}
        raw |= _loose_words(operation, list(words), raw)
        if follow:
            _follow_logs(raw, as_json)
        run_call(raw, as_json, for_bisect=values.get("bisect", False))

    usage = f"[{operation.positional.upper()}]" if operation.positional else ""
    usage += " [-- PROGRAM ARGS...]" if operation.takes_program else ""
    return _OperationCommand(
        operation.name,
        callback=invoke,
        params=[*options, click.Argument(["words"], nargs=-1, metavar=usage.strip())],
        help=operation.description,
        context_settings={"ignore_unknown_options": True},
    )


def _options(parameter: Flag) -> list[click.Option]:
    flag = parameter.name.replace("_", "-")
    names = [f"--{flag}", parameter.name]
    text = parameter.description
    if parameter.type == "boolean":
        return [
            click.Option(names, is_flag=False, flag_value="true", metavar="[BOOL]", help=text),
            click.Option([f"--no-{flag}", f"no_{parameter.name}"], is_flag=True, hidden=True),
        ]

    def complete(ctx: click.Context, _: click.Parameter, start: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        if not parameter.choices:
            return [CompletionItem(start, type="file")]
        return [CompletionItem(choice) for choice in parameter.choices if choice.startswith(start)]

    metavar = "NAME=VALUE" if parameter.name == "env" else parameter.type.upper()
    return [
        click.Option(
            names,
            multiple=parameter.type == "array" or parameter.name == "env",
            metavar="|".join(parameter.choices) or metavar,
            help=text,
            shell_complete=complete,
        )
    ]


def _value(parameter: Flag, values: dict[str, Any]) -> Any:
    value = values[parameter.name]
    if values.get(f"no_{parameter.name}"):
        return False
    if not isinstance(value, tuple):
        return value
    if len(value) == 1 and value[0].lstrip().startswith(("[", "{")):
        return value[0]
    if parameter.name == "env":
        if not all("=" in pair for pair in value):
            raise click.UsageError("--env takes NAME=VALUE.")
        return dict(pair.split("=", 1) for pair in value) or None
    if parameter.item_type == "object":
        return f"[{', '.join(value)}]" if value else None
    return list(value) or None


def _loose_words(operation: Usage, words: list[str], raw: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    # An unknown flag goes to dispatch too, which names the nearest parameter.
    if flag := next((word for word in words if word.startswith("--")), None):
        return {flag[2:].partition("=")[0].replace("-", "_"): True}
    trailing = click.get_current_context().meta.get(_TRAILING_KEY, [])
    if trailing and operation.takes_program:
        if "args" in raw:
            raise click.UsageError("Give the app's arguments with --args or after --, not both.")
        has_app = raw.keys() & {"program", "scheme", "bundle_id", "app_path", "product"}
        # A flag is no program, so it is for the app that the project or its settings name.
        if has_app or trailing[0].startswith("-"):
            found = {"args": trailing}
        else:
            found = {"program": trailing[0], "args": trailing[1:]}
    else:
        words += trailing
    if words and operation.positional and operation.positional not in raw:
        found[operation.positional] = words.pop(0)
    if words:
        raise click.UsageError(f"Unexpected argument {json.dumps(words[0])}.")
    return found


def _follow_logs(raw: dict[str, Any], as_json: bool) -> NoReturn:
    """Print lines until the capture ends or Ctrl-C. With --json, one reply a line."""
    from ...operations.dispatch import Admission

    as_json = wants_json(as_json)
    raw = {"max_bytes": 16 * PERSON_REPLY_BYTES, "limit": 10_000, **raw}
    if not raw.keys() & {"since", "tail"}:
        raw["tail"] = _FIRST_LINES
    with terminal_caller(show_progress=False) as caller:
        while True:
            admission = Admission(raw, caller)
            reply = admission.run()
            if caller.is_cancelled():
                sys.exit(0)
            if not reply["ok"]:
                finish(reply, as_json, admission.is_bad_usage)
            if not as_json:
                from .output import print_lines

                print_lines(reply.get("lines", []))
            elif "lines" in reply:
                click.echo(json.dumps(reply))
            reached_until = "until" in raw and reply["cursor"] >= float(raw["until"])
            if not reply["more"] and (reply["state"] != "running" or reached_until):
                click.echo(reply["summary"].partition("; ")[2], err=True)
                sys.exit(0)
            raw.pop("tail", None)
            raw |= {"capture": reply["capture"], "since": reply["cursor"]}
            time.sleep(0 if reply["more"] else _POLL_S)
