"""Today's public interface, as schemas and as lists of names, and the files that freeze it."""

import asyncio
import functools
import importlib
import inspect
import json
import pkgutil
import re
import runpy
import tomllib
from unittest import mock

import click
import yaml
from mcp import ClientSession, StdioServerParameters, stdio_client

from amplifier_module_tool_device_debugger.operations.registry import operations
from support.agent import CLI, ROOT
from support.releases.rules import alternatives, referent

DISTRIBUTION = ROOT / "modules/tool-device-debugger"
# Users' bundles, editors and .lldbinit files name these.
_NAMED_FILES = (
    "bundle.yaml",
    "agents/*.md",
    "behaviors/*.yaml",
    "context/*.md",
    "modes/*.md",
    "schemas/*.json",
    "modules/*/pyproject.toml",
    "modules/*/*/__main__.py",
    "modules/*/*/frontends/lldb_plugin/load/device_debugger_lldb.py",
)
_PROSE = ("title", "description", "examples", "$schema", "$defs")


def metadata():
    return tomllib.loads((DISTRIBUTION / "pyproject.toml").read_text())["project"]


def entry_points():
    project = metadata()
    return {"console_scripts": project["scripts"], **project["entry-points"]}


def entry_module(group, name="device-debugger"):
    return importlib.import_module(entry_points()[group][name].partition(":")[0])


@functools.cache
def _published_schemas():
    """The schemas in schemas/, made afresh from the source."""
    files = runpy.run_path(str(ROOT / "scripts/generate.py"))["generated_files"]()
    return {f.name: json.loads(text) for f, text in files.items() if f.parent.name == "schemas"}


def schemas():
    """The JSON Schema of the settings, and of what each operation takes and replies."""
    found = {"settings takes": _published_schemas()["settings.schema.json"]}
    for name, operation in operations().items():
        found[f"{name} takes"] = operation.input.model_json_schema()
        found[f"{name} replies"] = operation.output.model_json_schema(mode="serialization")
    return found


def operation_names(agent):
    found = {}
    for name in operations():
        told = agent.ok("help", topic=name)
        facts = [f"risk={told['risk'].replace(' ', '-')}", f"timeout_s={told['timeout_s']:g}"]
        found[name] = facts + [f"tier={tier.split()[0]}" for tier in told.get("tiers", [])]
    return found


def _command_group():
    """The click group that the entry point runs, wherever it is defined."""
    main = pkgutil.resolve_name(entry_points()["console_scripts"]["device-debugger"])
    with (
        mock.patch.object(click.Group, "main", autospec=True) as run,
        mock.patch("sys.argv", ["device-debugger", "--help"]),
    ):
        main()
    return run.call_args.args[0]


def command_line_names(_):
    group = _command_group()
    context = click.Context(group)
    commands = {name: group.get_command(context, name) for name in group.list_commands(context)}
    found = {}
    for name, command in {"device-debugger": group, **commands}.items():
        arguments = [p for p in command.params if isinstance(p, click.Argument)]
        usage = " ".join(p.name.upper() if p.metavar is None else p.metavar for p in arguments)
        words = re.findall(r"\[-- .*?\]|[A-Z_]+", usage)
        found[name] = [
            "--PROGRAM" if word.startswith("[--") else f"{place}:{word}"
            for place, word in enumerate(words, 1)
        ] + [form for parameter in command.params for form in _forms(parameter)]
        found[f"{name} requires"] = [p.opts[0] for p in command.params if p.required]
    return found


def _forms(parameter):
    """The ways to write a parameter: --flag, --flag=V, --flag=V... and --flag=choice."""
    info = parameter.to_info_dict()
    choices = info["type"].get("choices", [])
    if isinstance(parameter, click.Argument):
        return [f"argument={choice}" for choice in choices]
    endings = [] if parameter.is_flag else [f"={choice}" for choice in choices or ["V"]]
    endings += [""] * bool(parameter.is_flag or parameter.metavar == "[BOOL]")
    endings += ["=V..."] * parameter.multiple
    if isinstance(default := info["default"], str | int | float) and default:
        endings.append(f":default={default}")
    return [flag + end for flag in [*parameter.opts, *parameter.secondary_opts] for end in endings]


class _OptionList:
    """Takes the place of pytest's parser, and lists what a plugin adds to it."""

    def __init__(self):
        self.names = []

    def getgroup(self, *_):
        return self

    def addoption(self, *flags, action="store", default=None, **_):
        self.names += [f"{flag}:{action}:default={default}" for flag in flags]

    def addini(self, name, help, type="string", default=None):
        self.names.append(f"{name}:{type}:default={default}")


def pytest_names(_):
    options = _OptionList()
    entry_module("pytest11").pytest_addoption(options)
    return {"options": options.names}


async def _ask_mcp_server(agent, *flags):
    environment = {"DEVICE_DEBUGGER_HOME": str(agent.project / "mcp-store")}
    server = StdioServerParameters(
        command=CLI, args=["mcp", *flags], cwd=agent.project, env=environment
    )
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        tools, templates = await session.list_tools(), await session.list_resource_templates()
        return tools.tools, templates.resource_templates


def mcp_names(agent):
    tools, templates = asyncio.run(_ask_mcp_server(agent))
    single, _ = asyncio.run(_ask_mcp_server(agent, "--single"))
    found = {}
    for template in templates:
        address, _, query = template.uri_template.partition("{?")
        found[address] = [template.mime_type, *re.findall(r"\w+", query)]
    for tool in [*tools, *single]:
        schema = tool.input_schema
        found[tool.name] = [
            f"{name}:{one.get('type', 'any')}"
            for name, field in schema["properties"].items()
            for one in alternatives(field, schema)
        ] + ["(read-only)"] * bool(tool.annotations.read_only_hint)
        found[f"{tool.name} requires"] = schema.get("required", [])
    return found


def flow_names(_):
    root = _published_schemas()["flow.schema.json"]

    def keys(schema):
        return [key for one in alternatives(schema, root) for key in one.get("properties", {})]

    step = root["properties"]["steps"]["items"]
    return {
        "keys": keys(root),
        "a flow requires": root.get("required", []),
        "launch": keys(root["properties"]["launch"]),
        "steps": [key for key in keys(step) if key != "operation"],
        "bare steps": [name for one in alternatives(step, root) for name in one.get("enum", [])],
    }


def function_names(_):
    """The functions that other programs call by name, and the parameters that they pass."""
    mount = inspect.signature(entry_module("amplifier.modules", "tool-device-debugger").mount)
    parameters = mount.parameters.values()
    return {
        "mount": [f"{place}:{p.name}" for place, p in enumerate(parameters, 1)],
        "mount requires": [p.name for p in parameters if p.default is p.empty],
    }


def installation_names(_):
    project = metadata()
    files = [file for pattern in _NAMED_FILES for file in ROOT.glob(pattern)]
    return {
        "name": [project["name"]],
        "extras": list(project["optional-dependencies"]),
        "it requires": [re.match(r"[\w.-]+", line)[0] for line in project["dependencies"]],
        "files": [str(file.relative_to(ROOT)) for file in files],
        **{
            group: [f"{name}={target}" for name, target in members.items()]
            for group, members in entry_points().items()
        },
    }


NAMES = {
    "operations": operation_names,
    "command_line": command_line_names,
    "pytest": pytest_names,
    "mcp": mcp_names,
    "flows": flow_names,
    "functions": function_names,
    "installation": installation_names,
}


def save_names(folder, agent):
    lines = []
    for part, names_of in NAMES.items():
        lines.append(f"{part}:")
        for subject, names in names_of(agent).items():
            lines.append(f"  {subject}: {json.dumps(' '.join(sorted(set(names))))}")
    (folder / "names.yaml").write_text("\n".join(lines) + "\n")


def load_names(folder, part):
    subjects = yaml.safe_load((folder / "names.yaml").read_text())[part]
    return {subject: names.split() for subject, names in subjects.items()}


def _compact(schema, root, shared):
    """The schema without prose or nulls. Its definitions move to `shared`."""
    if isinstance(schema, bool):
        return schema
    kept = {k: v for k, v in schema.items() if k not in _PROSE and (k, v) != ("default", None)}
    if "$ref" in kept:
        name = kept["$ref"].rpartition("/")[2]
        definition = referent(kept["$ref"], root)
        # Two classes can have one name.
        while shared.get(name, (definition,))[0] != definition:
            name += "_"
        if name not in shared:
            shared[name] = (definition, None)
            shared[name] = (definition, _compact(definition, root, shared))
        kept["$ref"] = name
    for key in kept.keys() & {"items", "additionalProperties"}:
        kept[key] = _compact(kept[key], root, shared)
    for key in kept.keys() & {"anyOf", "oneOf", "prefixItems"}:
        kept[key] = [_compact(member, root, shared) for member in kept[key]]
    if "properties" in kept:
        kept["properties"] = {k: _compact(v, root, shared) for k, v in kept["properties"].items()}
        kept.pop("additionalProperties", None)
    members = [member for member in kept.pop("anyOf", []) if member != {"type": "null"}]
    return (members[0] if len(members) == 1 else {"anyOf": members} if members else {}) | kept


def save_schemas(folder):
    """Write one line for each field. Fields that every operation has are written once."""
    shared = {}
    found = {subject: _compact(schema, schema, shared) for subject, schema in schemas().items()}
    common = {}
    for verb in ("takes", "replies"):
        every = [found[f"{name} {verb}"]["properties"] for name in operations()]
        common[verb] = {k: v for k, v in every[0].items() if all(f.get(k) == v for f in every)}
        for fields in every:
            for name in common[verb]:
                del fields[name]
    definitions = {name: compact for name, (_, compact) in sorted(shared.items())}
    document = {"every operation": common, "schemas": found, "definitions": definitions}
    lines = _yaml_lines(document, depth=0)
    (folder / "schemas.yaml").write_text("\n".join(lines) + "\n")


def _yaml_lines(mapping, depth, are_fields=False):
    for key, value in mapping.items():
        if isinstance(value, dict) and value and not are_fields:
            yield f"{'  ' * depth}{key}:"
            yield from _yaml_lines(value, depth + 1, key in ("properties", "takes", "replies"))
        else:
            line = yaml.safe_dump({key: value}, default_flow_style=True, width=10**6)
            yield "  " * depth + line.strip()[1:-1]


def load_schemas(folder):
    document = yaml.safe_load((folder / "schemas.yaml").read_text())
    for subject, schema in document["schemas"].items():
        name, verb = subject.split()
        schema["$defs"] = document["definitions"]
        if name != "settings":
            schema["properties"] |= document["every operation"][verb]
    return document["schemas"]
