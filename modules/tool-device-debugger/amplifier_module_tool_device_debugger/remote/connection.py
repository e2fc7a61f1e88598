"""One SSH connection: logging in, sending files, and starting our server on the Mac."""

import contextlib
import importlib.metadata
import json
import os
import queue
import re
import shlex
import subprocess
import tempfile
import threading
import time
import tomllib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ..core.documents import MISSHAPEN, Json, typed
from ..core.errors import DebuggerError
from ..core.jobs.supervisor import RunningJob
from ..core.programs import find_program, run_program
from ..core.project import DISTRIBUTION
from ..core.scope import Scope
from ..core.store import short_hash
from ..core.text import one_line, tail
from ..tools.ssh import Ssh
from .layout import FOLDER, MARK, PACKAGE_FOLDER, code_version, package_files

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
# Prepares the Mac, without sudo, and starts our server there.
# It is one function, so that the shell has read it all before the server takes over its input.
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
_COPY_S = 3600
_VANISHED = 24  # a file went while it was being sent; the next call deals with it
# rsync's remote shell. A login shell's banner would corrupt rsync's protocol, so all that comes
# before our mark is dropped. `read` takes a pipe byte by byte, which leaves the rest for `cat`.
_SHELL = """shift
{ssh} "cd && test ! -L {folder} && mkdir -p {folder} && echo {mark} && $*" | {{
  while IFS= read -r line; do case $line in *{mark}) exec cat;; esac; done
}}
"""
_EVENTS: dict[str, type] = {"progress": str, "result": dict, "error": dict}
_LOGIN_S = 30
_INSTALL_S = 900
_SSH_SUFFIX_CHARS = 17  # ssh first binds a longer name, which must fit in a socket's path too


class SshConnection:
    def __init__(self, job: RunningJob, ssh: Ssh, env: Mapping[str, str]) -> None:
        for program in ("ssh", "rsync"):
            if not find_program(program):
                raise DebuggerError(
                    "missing_tool", f"{program} was not found on this machine.", "Install it."
                )
        self._job, self._ssh = job, ssh
        self._env = {**env, "SSH_ASKPASS_REQUIRE": "never"}  # a jump host ignores BatchMode
        self._writing = threading.Lock()
        self._marks: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as we do)
        self._control = control_path(job)
        self._control.unlink(missing_ok=True)
        self.heard_at = time.monotonic()
        self.is_open = True
        self._child = job.spawn(
            [*ssh.argv(str(self._control), is_master=True), "exec /bin/sh -s"],
            env=self._env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
        )

    def start(self, python: str | None, deliver: Callable[[Json | None], None]) -> None:
        """Log in and start the server. `deliver` gets each event, then None once it has gone."""
        threading.Thread(target=self._read, args=(deliver,), daemon=True).start()
        self._write(_greeting())
        self._next_mark(_LOGIN_S)
        version = code_version()
        sharing = self._ssh.argv(str(self._control), is_master=False)
        source, names = PACKAGE_FOLDER.parent, package_files()
        copy_files(self._job.scope, sharing, source, names, f"code/{version}", self._env, True)
        self._write(_starting_script(version, python))
        mark = self._next_mark(_LOGIN_S * 2)
        if mark == "installing":
            self._job.scope.progress(f"Installing device-debugger on {self._ssh.host}")
            mark = self._next_mark(_INSTALL_S)
        if mark != f"serving {version}":
            raise self._not_started(mark, version)

    def send(self, message: Json) -> None:
        self._write(json.dumps(message) + "\n")

    def close(self) -> None:
        self.is_open = False
        self._child.kill()
        self._child.wait()

    def _write(self, text: str) -> None:
        assert self._child.stdin
        with self._writing, contextlib.suppress(OSError):  # the reader reports a drop
            self._child.stdin.write(text.encode())
            self._child.stdin.flush()

    def _read(self, deliver: Callable[[Json | None], None]) -> None:
        assert self._child.stdout
        is_serving = False
        for line in self._child.stdout:
            self.heard_at = time.monotonic()
            if is_serving:
                if event := read_event(line):
                    deliver(event)
            elif line.startswith(MARK.encode()):
                mark = line.decode(errors="replace").removeprefix(MARK).strip()
                is_serving = mark.startswith("serving")
                self._marks.put(mark)
        self.is_open = False
        self._marks.put(None)
        deliver(None)

    def _next_mark(self, seconds: float) -> str:
        try:
            mark = self._marks.get(timeout=seconds)
        except queue.Empty:
            raise DebuggerError(
                "timeout",
                f"{self._ssh.host} did not answer within {seconds:g} s.",
                "Check that its login shell starts without asking anything.",
            ) from None
        if mark is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(2)
            raise self._ssh.failure(self._stderr())
        return mark

    def _stderr(self) -> str:
        self._errors.seek(0)
        return tail(self._errors.read(), lines=30)

    def _not_started(self, mark: str, version: str) -> DebuggerError:
        host = self._ssh.host
        if mark == "failed python":
            return DebuggerError(
                "missing_tool",
                f"{host} has no Python 3.11 or later where it was looked for.",
                "Install uv or Python there (brew install uv), or set ssh_python.",
            )
        if mark == "failed install":
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(2)
            return DebuggerError(
                "tool_failed",
                f"device-debugger's dependencies could not be installed on {host}.",
                "It needs to reach a package index once. Or set ssh_python to one that has them.",
                output=tail(self._stderr(), lines=8),
            )
        return DebuggerError(
            "mismatch",
            f"{host} answered {one_line(mark, 40)!r}, but this is version {version}.",
            f"Remove ~/{FOLDER}/code/{version} there; the next call installs it afresh.",
        )


def control_path(job: RunningJob) -> Path:
    roomy = str(job.store.socket_path(f"{job.id}.ssh{'-' * _SSH_SUFFIX_CHARS}"))
    return Path(roomy[:-_SSH_SUFFIX_CHARS])


def copy_files(
    scope: Scope,
    ssh_argv: Sequence[str],
    source: Path,
    names: Sequence[str],
    destination: str,
    env: Mapping[str, str] | None = None,
    by_content: bool = False,
) -> None:
    """Send files with rsync over the link's connection. It never deletes any.

    `names` are relative to `source`, and `destination` to our folder on the Mac. Times are not
    kept: the Mac's clock may differ, and its build tools go by time.
    """
    folder = f"{FOLDER}/{destination}"
    with tempfile.TemporaryDirectory() as scratch:
        script = _SHELL.format(ssh=shlex.join(ssh_argv), folder=folder, mark=MARK)
        Path(scratch, "shell").write_text(script)
        Path(scratch, "names").write_bytes(b"".join(os.fsencode(f"./{n}\0") for n in names))
        argv = ["rsync", "-lp", "-c" if by_content else "-I", "--from0", "--files-from=names"]
        argv += ["-e", "sh shell", f"{str(source).rstrip('/')}/", f"mac:{folder}/"]
        done = run_program(scope, argv, timeout_s=_COPY_S, cwd=Path(scratch), env=env)
    if done.exit_code not in (0, _VANISHED):
        raise DebuggerError(
            "tool_failed",
            f"rsync could not send the files: {one_line(done.stderr, 300)}",
            "Check that both machines have rsync, that the Mac has room, and that "
            f"~/{folder} there is not a link. ssh_exclude leaves files out.",
        )


def read_event(line: bytes) -> Json | None:
    """Parse a line from the server. Returns None for a heartbeat, half a line or login noise."""
    try:
        event: Json = json.loads(line)
        typed(event["id"], str)
        (kind,) = event.keys() - {"id"}
        typed(event[kind], _EVENTS[kind])
        if kind == "error":
            DebuggerError.from_json(event[kind])
    except MISSHAPEN:
        return None
    return event


def _greeting() -> str:
    return f'mkdir -p -m 700 "$HOME/{FOLDER}"; echo; echo "{MARK} shell"\n'


def _starting_script(version: str, python: str | None) -> str:
    needs = _requirements()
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


def _requirements() -> list[str]:
    """List our dependencies, except Amplifier, which the Mac does not need."""
    project = PACKAGE_FOLDER.parent / "pyproject.toml"
    stated = tomllib.loads(project.read_text()).get("project", {}) if project.exists() else {}
    needs = (
        stated["dependencies"]
        if stated.get("name") == DISTRIBUTION
        else importlib.metadata.requires(DISTRIBUTION) or []
    )
    return sorted(need for need in needs if not re.search(r"^amplifier|extra *==", need))
