"""Telling a model when a reply points it to a tool that `--only` has left out."""

import re
from collections.abc import Collection

from ...core.documents import Json
from ...operations.registry import operations

# Names such as find and report are plain words too, so they count only where they read as a call.
_CALLED = re.compile(
    r"\b(?:[Cc]all|[Cc]heck|with|against|see|then) (?=([a-z]+)\b(?![-=_/]| (?:it|the|an?)\b))"
    r"|(?<![\w/-])([a-z]+) (?:lists|shows|starts it|reads saved|runs its|may have|[a-z_]+=)"
    r"|(?<![\w/-])([a-z]+(?:_[a-z]+)+)(?![\w=/-])"
)


def note_missing_tools(reply: Json, offered: Collection[str]) -> None:
    """Add to a reply's hint, or else to its summary, how to reach the operations that it names."""
    holder, key = (reply["error"], "hint") if "error" in reply else (reply, "summary")
    # A failure's summary may quote the app. A success's may say what to call next.
    names = ["".join(groups) for groups in _CALLED.findall(holder[key])]
    names.append(reply.get("example", {}).get("operation"))  # the topic of help
    missing = [name for name in operations() if name in names and name not in offered]
    if missing:
        as_step = "use it as a step of run or on the command line, or " if "run" in offered else ""
        holder[key] += (
            f" This server has no tool {' or '.join(missing)}: "
            f"{as_step}ask the user to add it to --only."
        )
