"""Which lldb commands only read.

lldb resolves aliases and abbreviations, and the result must be listed here. Where a listed
command has options that write or run code, it is rebuilt from those that do not.
"""

from __future__ import annotations

import getopt
import re
import shlex
from typing import Any

import lldb

from . import Refusal, lldb_said

# These have no option or argument that could do more than read.
_HARMLESS = (
    "apropos", "breakpoint list", "frame info", "frame select", "help", "process status",
    "register info", "register read", "settings show", "target list",
    "target modules dump line-table", "target modules dump sections", "target modules dump symtab",
    "thread info", "thread list", "thread plan list", "thread select", "type lookup",
    "type summary list", "version", "watchpoint list",
)  # fmt: skip
# Shorthands that paste their argument into another command.
_SHORTHANDS = ("_regexp-bt", "_regexp-down", "_regexp-list", "_regexp-up")

# letter:name, then = for a value, or @ for a value that lldb evaluates as an expression.
# A lone @ says the same of the command's arguments.
_DISPLAY = (
    "A:show-all-children D:depth= F:flat G:gdb-format= L:location P:ptr-depth= R:raw-output "
    "T:show-types Z:element-count= f:format= "
)
_OPTIONS = {
    "disassemble": "C:context= F:flavor= a:address@ b:bytes c:count= e:end-address@ f:frame "
    "l:line m:mixed n:name= p:pc r:raw s:start-address@",
    "frame variable": _DISPLAY + "a:no-args c:show-declaration g:show-globals l:no-locals "
    "r:regex s:scope",
    "memory find": "@ c:count= s:string=",
    "memory read": _DISPLAY + "@ c:count= l:num-per-line= s:size= t:type=",
    "memory region": "@ a:all",
    "source info": "a:address@ c:count= e:end-line= f:file= l:line= n:name=",
    "source list": "a:address@ b:show-breakpoints c:count= f:file= l:line= n:name= r:reverse",
    "target modules list": "a:address@ b:basename f:fullpath h:header o:offset u:uuid",
    "target modules lookup": "A:all F:function= a:address@ f:file= l:line= n:name= r:regex "
    "s:symbol= t:type= v:verbose",
    "target variable": _DISPLAY + "c:show-declaration r:regex s:scope",
    "thread backtrace": "c:count= s:start=",
}
_PRINT = re.compile(r"(?:dwim-print|expression)(?: +(--gdb-format=\w+))?(?: +--)? +(?!-)(.+)")
_LITERAL = re.compile(r"""(?:"[^"\\]*"|'[^'\\]*')""")
_EFFECT = re.compile(
    r"(?<![=!<>])=(?!=)|<<=|>>=|\+\+|--|\b(?:and|or|xor)_eq\b"  # assignments
    r"|(?<!\bsizeof)(?<=[\w)\]>])\s*\(|[;{}#\\]|/[*/]|\?\?"  # calls, statements, and disguises
)
_PLAIN_ADDRESS = re.compile(r"\$?\w+")


def read_only_form(interpreter: Any, frame: Any, line: str) -> str:
    """Return the command to run for `line`. Raise `Refusal` if it could do more than read."""
    _refuse_backticks(line)  # before resolving, which may already evaluate them
    resolved = _resolve(interpreter, line)
    _refuse_backticks(resolved)
    if _command_among(resolved, _HARMLESS):
        return resolved
    if name := _command_among(resolved, _SHORTHANDS):
        if not re.fullmatch(r"[\w ./:+-]*", resolved[len(name) :]):
            raise _denied(f"{line.split()[0]} takes only a number, a name or file:line here")
        return resolved
    if name := _command_among(resolved, tuple(_OPTIONS)):
        return _rebuilt(frame, name, resolved[len(name) :])
    if found := _PRINT.fullmatch(resolved):
        return _print_command(frame, found[1] or "", found[2].strip())
    raise _denied(f"lldb reads that as `{resolved[:80]}`, which could resume, write or run code")


def require_no_effects(expression: str) -> None:
    if "`" in expression or _EFFECT.search(_LITERAL.sub("0", expression)):
        raise _denied(f"`{expression[:80]}` could assign or call a function")


def _refuse_backticks(line: str) -> None:
    if "`" in line:
        raise _denied("lldb runs whatever is between backticks")


def _resolve(interpreter: Any, line: str) -> str:
    result = lldb.SBCommandReturnObject()
    interpreter.ResolveCommand(line, result)
    if not result.Succeeded():
        raise Refusal(
            "invalid_input",
            f"lldb does not know that command: {lldb_said(result.GetError())}.",
            'lldb_command="help" lists them.',
        )
    return str(result.GetOutput()).strip()


def _command_among(resolved: str, names: tuple[str, ...]) -> str | None:
    return next((name for name in names if f"{resolved} ".startswith(f"{name} ")), None)


def _print_command(frame: Any, style: str, expression: str) -> str:
    require_no_effects(expression)
    is_path = re.fullmatch(r"[*&]?[A-Za-z_](?:[\w.]|->|\[\d+\])*", expression)
    if is_path and frame.GetValueForVariablePath(expression, lldb.eNoDynamicValues).IsValid():
        return f"frame variable {style} -- {expression}"
    # Without the JIT, lldb itself refuses whatever would run in the process: getters, operators.
    return f"expression {style} --allow-jit false -- {expression}"


def _rebuilt(frame: Any, name: str, rest: str) -> str:
    table = _OPTIONS[name].split()
    known = [option for option in table if option != "@"]
    letters = "".join(option[0] + ":" * (option[-1] in "=@") for option in known)
    try:
        words = shlex.split(rest)
        options, arguments = getopt.gnu_getopt(
            words, letters, [option[2:].replace("@", "=") for option in known]
        )
    except getopt.GetoptError as error:
        raise _denied(f"{name} is not known to only read with that option ({error})") from None
    except ValueError as error:
        raise Refusal("invalid_input", f"{error} in the command.", "Close the quote.") from None
    parts = [name]
    for flag, value in options:
        option = next(o for o in known if flag in (f"-{o[0]}", f"--{o[2:].rstrip('=@')}"))
        parts.append(f"--{option[2:].rstrip('=@')}")
        if option[-1] in "=@":
            parts.append(_quoted(_address(frame, value) if option[-1] == "@" else value))
    arguments = [_address(frame, word) if "@" in table else word for word in arguments]
    return " ".join(parts + ["--"] * bool(arguments) + [_quoted(word) for word in arguments])


def _address(frame: Any, expression: str) -> str:
    """Check that an address evaluates without running code, since lldb would allow that."""
    if _PLAIN_ADDRESS.fullmatch(expression):
        return expression
    require_no_effects(expression)
    options = lldb.SBExpressionOptions()
    options.SetAllowJIT(False)
    options.SetSuppressPersistentResult(True)
    problem = frame.EvaluateExpression(expression, options).GetError()
    if problem.Fail():
        reason = lldb_said(problem.GetCString())
        raise _denied(f"`{expression[:80]}` has no value without running code ({reason})")
    return expression


def _quoted(word: str) -> str:
    if "'" in word:
        raise _denied("an argument holds a quote")
    return f"'{word}'"


def _denied(reason: str) -> Refusal:
    return Refusal(
        "denied",
        f"The debugger is read-only, and {reason}. Nothing was run.",
        "debug_inspect reads variables, and debug_step resumes. unsafe=true lifts the guard.",
    )
