"""Pydantic's findings as sentences. They never repeat a value, which may be a secret."""

from pydantic import ValidationError

from .text import one_line


def first_problem(error: ValidationError) -> tuple[str, str]:
    """The top-level name at fault ("" if none is), and a sentence about it."""
    # Of a union's branches, the one that got furthest is the one that was meant.
    problems = error.errors(include_url=False, include_input=False)
    first = problems[0]["loc"][:1]
    problem = max((p for p in problems if p["loc"][:1] == first), key=lambda p: len(p["loc"]))
    path = "".join(
        f"[{part}]" if isinstance(part, int) else f".{one_line(part, 60)}"
        for part in problem["loc"]
        if isinstance(part, int) or "[" not in part
    ).lstrip(".")
    reason = problem["msg"].removeprefix("Value error, ").removesuffix(".")
    if problem["type"] == "missing":
        sentence = f"{path} is required."
    elif problem["type"] == "extra_forbidden":
        sentence = f"{path} is not a known key."
    elif problem["type"] == "model_type":  # its own words name a class of ours
        sentence = f"{path or 'It'} should be an object."
    else:
        sentence = f"{path}: {reason[:1].lower()}{reason[1:]}." if path else f"{reason}."
    return str(first[0]) if first else "", sentence
