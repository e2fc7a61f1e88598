"""The script that readies the Mac and starts our server there. It needs no sudo."""

import importlib.metadata
import re
import shlex
import tomllib

from ..core.distribution import DISTRIBUTION
from ..core.store import short_hash
from .layout import FOLDER, MARK, PACKAGE_FOLDER

_PYTHONS = "python3 python3.14 python3.13 python3.12 python3.11"
_IMPORTS = "filelock httpx jsonschema openstep_parser PIL platformdirs psutil pydantic re2 yaml"
_HAS_IMPORTS = (
    "import importlib.util as u, sys; "
    f"sys.exit(not all(map(u.find_spec, 'click rich {_IMPORTS}'.split())))"
)
_BOOT = (
    "import sys; sys.path.insert(0, sys.argv[1]); "
    f"from {PACKAGE_FOLDER.name}.frontends.ssh import main; main()"
)
# One function, so that the shell has read all of it before the server takes over its input.
_SCRIPT = """
start() {{
  PATH="$PATH:/opt/homebrew/bin:/usr/local/bin:$HOME/.local/bin"; export PATH
  base="$HOME/{folder}"; python={python}; home="$base/environments/{environment}"
  case $python in "~/"*) python="$HOME/${{python#??}}";; esac
  usable() {{ "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' </dev/null 2>/dev/null; }}
  fail() {{ echo; echo "{mark} failed $1"; exit 1; }}
  install() {{
    for each in {pythons}; do [ -z "$python" ] && usable $each && python=$each; done
    [ -n "$python" ] || command -v uv >/dev/null || fail python
    echo; echo "{mark} installing"
    mkdir -p "$base/environments" && new=$(mktemp -d "$home.XXXXXX") || fail install
    if command -v uv; then
      uv venv -q --python "${{python:->=3.11}}" "$new" && uv pip install -q --python "$new" {needs}
    else
      "$python" -m venv "$new" && "$new/bin/python" -m pip install -q --no-input {needs}
    fi >&2 || {{ rm -rf "$new"; fail install; }}
    ln -sfn "$new" "$home"
  }}
  if [ -n "$python" ] && ! usable "$python"; then fail python; fi
  if [ -z "$python" ] || ! "$python" -c {has_imports} </dev/null; then
    usable "$home/bin/python" || install </dev/null
    python="$home/bin/python"
  fi
  exec "$python" -P -c {boot} "$base/code/{version}"
}}; start
"""


def greeting() -> str:
    return f'mkdir -p -m 700 "$HOME/{FOLDER}"; echo; echo "{MARK} shell"\n'


def starting_script(version: str, python: str | None) -> str:
    needs = requirements()
    return _SCRIPT.format(
        folder=FOLDER,
        mark=MARK,
        version=version,
        python=shlex.quote(python or ""),
        pythons=_PYTHONS,
        environment=short_hash(f"{python} {needs}"),
        needs=shlex.join(needs),
        has_imports=shlex.quote(_HAS_IMPORTS),
        boot=shlex.quote(_BOOT),
    )


def requirements() -> list[str]:
    """What we depend on, but for Amplifier, which stays on this side."""
    project = PACKAGE_FOLDER.parent / "pyproject.toml"
    stated = tomllib.loads(project.read_text()).get("project", {}) if project.exists() else {}
    needs = (
        stated["dependencies"]
        if stated.get("name") == DISTRIBUTION
        else importlib.metadata.requires(DISTRIBUTION) or []
    )
    return sorted(need for need in needs if not re.search(r"^amplifier|extra *==", need))
