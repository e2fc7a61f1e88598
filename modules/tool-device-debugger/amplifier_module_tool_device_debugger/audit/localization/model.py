"""What the three formats of localized strings have in common."""

from dataclasses import dataclass, field
from pathlib import Path

from ...core.errors import DebuggerError

MAX_FILE_BYTES = 64 * 2**20
MAX_NESTING = 8


@dataclass(frozen=True)
class Variable:
    """What `%#@name@` stands for."""

    forms: dict[str, str]
    specifier: str | None = None
    position: int | None = None


@dataclass
class Text:
    """One key in one language. A form is named by its path: "", "plural.one", "device.mac"."""

    key: str
    file: Path
    line: int | None
    forms: dict[str, str]
    variables: dict[str, Variable] = field(default_factory=dict)
    states: set[str] = field(default_factory=set)

    def plurals(self) -> list[list[str]]:
        """The categories of each plural in it."""
        groups: dict[tuple[str, str], list[str]] = {}
        owners = {"": self.forms} | {name: v.forms for name, v in self.variables.items()}
        for owner, forms in owners.items():
            for name in forms:
                before, is_plural, after = name.partition("plural.")
                if is_plural:
                    groups.setdefault((owner, before), []).append(after.partition(".")[0])
        return list(groups.values())


def malformed(file: Path, line: int | None, problem: str) -> DebuggerError:
    place = f"{file.name}, line {line}" if line else file.name
    return DebuggerError(
        "invalid_input",
        f"{place}: {problem}.",
        "Fix the file there; Xcode cannot read it either.",
        file=str(file),
        line=line,
    )
