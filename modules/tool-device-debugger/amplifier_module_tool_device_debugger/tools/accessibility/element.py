"""What every driver's tree is read into. All geometry is in points."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Point(NamedTuple):
    x: float
    y: float


class Rect(NamedTuple):
    x: float
    y: float
    w: float
    h: float

    @property
    def right(self) -> float:
        return self.x + self.w

    @property
    def bottom(self) -> float:
        return self.y + self.h

    @property
    def center(self) -> Point:
        return Point(self.x + self.w / 2, self.y + self.h / 2)

    @property
    def is_empty(self) -> bool:
        return self.w <= 0 or self.h <= 0

    @property
    def area(self) -> float:
        return 0.0 if self.is_empty else self.w * self.h

    def holds(self, point: Point) -> bool:
        return self.x <= point.x < self.x + self.w and self.y <= point.y < self.y + self.h

    def encloses(self, other: "Rect", slack: float = 1.0) -> bool:
        return (
            self.x - slack <= other.x
            and self.y - slack <= other.y
            and other.x + other.w <= self.x + self.w + slack
            and other.y + other.h <= self.y + self.h + slack
        )

    def overlap(self, other: "Rect") -> "Rect":
        """The part that both share, which may be empty."""
        # Spelled out, since it runs several times for every element.
        (x, y, w, h), (left, top, width, height) = self, other
        right = x + w if x + w < left + width else left + width
        bottom = y + h if y + h < top + height else top + height
        x, y = x if x > left else left, y if y > top else top
        return Rect(x, y, right - x if right > x else 0.0, bottom - y if bottom > y else 0.0)

    def union(self, other: "Rect") -> "Rect":
        x, y = min(self.x, other.x), min(self.y, other.y)
        return Rect(x, y, max(self.right, other.right) - x, max(self.bottom, other.bottom) - y)

    def without(self, other: "Rect") -> "Rect":
        """The largest rectangle that is left when `other` is taken away."""
        if self.overlap(other).is_empty:
            return self
        sides = (
            Rect(self.x, self.y, self.w, other.y - self.y),
            Rect(self.x, other.bottom, self.w, self.bottom - other.bottom),
            Rect(self.x, self.y, other.x - self.x, self.h),
            Rect(other.right, self.y, self.right - other.right, self.h),
        )
        return max(sides, key=lambda side: side.area)


NO_FRAME = Rect(0, 0, 0, 0)


@dataclass(eq=False, slots=True)
class Element:
    """Text is "" where there is none."""

    type: str  # one of kinds.TYPES, or the driver's own name in snake case
    raw_type: str = ""
    label: str = ""
    identifier: str = ""
    value: str = ""
    placeholder: str = ""
    frame: Rect = NO_FRAME
    is_enabled: bool = True
    is_selected: bool = False
    reported_visible: bool | None = None  # only WebDriverAgent says
    pid: int | None = None
    traits: tuple[str, ...] = ()
    parent: "Element | None" = field(default=None, repr=False)
    children: list["Element"] = field(default_factory=list, repr=False)
    # Where it and its last descendant are in `Tree.elements`.
    position: int = 0
    end: int = 0

    def holds(self, other: "Element") -> bool:
        """Whether `other` is this element or lies below it in the tree."""
        return self.position <= other.position <= self.end


@dataclass(eq=False)
class Tree:
    """`elements` is in document order with each parent set; the rest is linked up here."""

    elements: list[Element]
    has_geometry: bool = True  # False for a list of captions
    is_partial: bool = False  # the reader stopped before the end
    blind_spot: str | None = None  # a clause on what its driver is known to leave out

    def __post_init__(self) -> None:
        for position, element in enumerate(self.elements):
            element.position = element.end = position
            if element.parent:
                element.parent.children.append(element)
        for element in reversed(self.elements):
            if element.children:
                element.end = element.children[-1].end

    @property
    def root(self) -> Element:
        return self.elements[0]

    @property
    def bounds(self) -> Rect:
        """The screen, as the app in front is turned."""
        return self.root.frame

    @property
    def is_usable(self) -> bool:
        """False for what a driver prints, with no error, while accessibility is not up."""
        if len(self.elements) < 2:
            return False
        return not self.has_geometry or not self.bounds.is_empty

    def below(self, element: Element) -> list[Element]:
        return self.elements[element.position + 1 : element.end + 1]
