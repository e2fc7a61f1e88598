"""Checking that the proxy behind `network` can start. It only warns, and installs nothing."""

from collections.abc import Iterator

from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.programs import run_program
from ...tools.library import LIBRARY_ENV
from ...tools.mitmproxy.script import NEEDS
from ...tools.mitmproxy.supervisor import LIBRARY, SCRIPT, wrong_library
from ..models import HealthCheck
from .basics import ok, warning

_CHECK_S = 30


def check_proxy(call: Call) -> Iterator[HealthCheck]:
    runner = LIBRARY.runner(call)
    try:
        if not runner:
            raise LIBRARY.missing()
        if not call.settings.proxy_python:
            yield ok("mitmproxy", f"At the first use of network, uv provides {NEEDS}.")
            return
        argv = [*runner, str(SCRIPT), "--check"]
        done = run_program(call.scope, argv, timeout_s=_CHECK_S, env=LIBRARY_ENV)
        if done.exit_code:
            raise wrong_library(done.output_tail)
        yield ok("mitmproxy", f"{runner[0]} has {LIBRARY.pin}.")
    except DebuggerError as error:
        yield warning("mitmproxy", error.message, error.hint)
