"""The project's own source files, without its dependencies and its tests."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from ..core.call import Call
from ..core.errors import DebuggerError
from ..tools.xcode_files import read_text
from .stamps import files_under

_NOT_OWN = re.compile(r"\..*|Pods|Carthage|node_modules|DerivedData|SourcePackages|build|.*Tests")
# One that is never closed matches too, or each later opening would be read to the end again.
_COMMENT_OR_STRING = re.compile(
    r'""".*?(?:"""|\Z)|"(?:\\.|[^"\\\n])*+"?|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL
)


def own_files(call: Call, folder: Path, *endings: str) -> Iterator[Path]:
    for file in sorted(files_under(folder, lambda name: bool(_NOT_OWN.fullmatch(name)))):
        if file.endswith(endings):
            call.scope.check("reading the project's files")
            yield Path(file)


def code_of(file: Path) -> str:
    """A Swift or Objective-C file with its comments and strings emptied. Lines stay in place."""
    with contextlib.suppress(DebuggerError):  # a dangling link, or too large to be source
        return _COMMENT_OR_STRING.sub(lambda found: "\n" * found[0].count("\n"), read_text(file))
    return ""
