"""Translating the paths in a call for the Mac's copy of the project."""

import re
import shlex

from ..core.roles import Role
from ..core.text import open_quote


def with_prefix(role: Role, text: str, folder: str, prefix: str) -> str:
    """Put `prefix` before each mention of a folder, but not of one whose name only starts so."""
    quoted = shlex.quote(prefix)

    def prefixed(found: re.Match[str]) -> str:
        if Role.SHELL not in role or quoted == prefix:
            return prefix + found[0]
        # A space in the Mac's home must not turn `rm -r PROJECT/x` into two paths.
        quote = open_quote(text[: found.start()])
        return f"{quote}{quoted}{quote}{found[0]}"

    return re.sub(rf"(?<![\w./-]){re.escape(folder)}(?![\w.-])", prefixed, text)
