"""What a visual diff costs beyond decoding its two images."""

from collections.abc import Iterator
from pathlib import Path

from harness import Figure, compare
from PIL import Image

from support.agent import Agent
from support.pictures import cart, node, painted


def _screen(file: Path, first_row: int, mode: str) -> None:
    rows = [
        node(
            "StaticText", f"Order {first_row + n}: two teas and a scone", 16, 300 + n * 44, 360, 44
        )
        for n in range(12)
    ]
    root = cart(*rows, total=f"Total: {first_row}", size=(393, 852))
    painted(root, 3).convert(mode).save(file)


def figures(project: Path) -> Iterator[Figure]:
    agent = Agent(project)
    before, after, dark = (project / f"{name}.png" for name in ("before", "after", "dark"))
    _screen(before, 100, "RGBA")
    _screen(after, 250, "RGBA")
    Image.open(after).point([*range(255, -1, -1)] * 3 + [*range(256)]).save(dark)
    for name, later in (("every row changed", after), ("every pixel changed", dark)):
        yield compare(
            f"visual_diff of 1179x2556, {name}, against decoding both",
            lambda later=later: agent.ok("visual_diff", baseline=str(before), path=str(later)),
            lambda later=later: [Image.open(file).load() for file in (before, later)],
            limit=2,
            runs=9,
        )
