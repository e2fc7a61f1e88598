"""Whether apps can be debugged. The loop works without it, so this only ever warns."""

from collections.abc import Iterator

from ...core.call import Call
from ...core.errors import DebuggerError
from ...tools.llvm import require_llvm
from ..contract import HealthCheck


def check_debugger(call: Call) -> Iterator[HealthCheck]:
    try:
        adapter = require_llvm(call.scope, "lldb-dap", call.tool_env)
    except DebuggerError as error:
        yield HealthCheck(
            name="debugger", status="warn", detail=error.message, remediation=error.hint
        )
    else:
        yield HealthCheck(name="debugger", status="ok", detail=f"lldb-dap is {adapter}.")
