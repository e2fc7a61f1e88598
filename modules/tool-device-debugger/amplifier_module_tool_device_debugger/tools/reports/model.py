"""A crash report or a stack sample in any format, and the fields that text reports share."""

import contextlib
import itertools
import re
from dataclasses import dataclass, field
from datetime import datetime

_SYSTEM_PATH = re.compile(
    r"^/(System|usr/lib|Library/Apple|Library/Developer|private/preboot|Developer|lib|lib64)/"
    r"|/lib/swift/linux/"
    r"|\.app/Contents/(Developer|SharedFrameworks)/|\.simruntime/|/RuntimeRoot/"
    r"|/(libswift\w*|libclang_rt[\w.]*|libXCTest\w*)\.dylib$|/(XC\w+|Testing)\.framework/"
)
# For reports that give no paths. It need only cover what is often on a stack.
_SYSTEM_NAME = re.compile(
    r"lib.*\.dylib|dyld\w*|(?:Firebase)?Crashlytics|UIKit\w*|UIFoundation|AppKit|HIToolbox"
    r"|Foundation|Core(?:Foundation|Data|Graphics|Text|Audio|Media|Location|Motion|Video|Image"
    r"|AutoLayout|Bluetooth|ML|Services)|QuartzCore|SwiftUI(?:Core)?|SwiftData|AttributeGraph"
    r"|Combine|CFNetwork|Network|Security|(?:Graphics|FrontBoard|Board|RunningBoard)Services"
    r"|BaseBoard|UpdateCycle|Web(?:Kit|Core)|JavaScriptCore|AVF\w+|Audio(?:Toolbox\w*)|Metal"
    r"|ImageIO|IOKit|(?:Map|Store|Cloud|Health|Scene|Sprite|Vector)Kit|UserNotifications"
)
UNNAMED = "The process"  # in an excerpt that does not say which
_BUNDLE = re.compile(r"/[^/]+\.app/")
_SIMULATOR_ID = re.compile(
    r"(?:CoreSimulator/Devices/|SimDevice\.|Device: .{0,200}? \()([0-9A-F-]{36})"
)
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d(?:\.\d+)?) ?(Z|[+-]\d\d:?\d\d)?")


_FIELD = re.compile(r"([A-Z][A-Za-z/ ]{1,40}):(?:\s+(.*))?")
_IMAGE = re.compile(
    r"\*?(0x[0-9a-f]{1,16}) +- +(0x[0-9a-f]{1,16}|\?\?\?) +\+?(\S.*)", re.IGNORECASE
)
_UUID = re.compile(r"<([0-9A-Fa-f-]{32,36})>")
_PROCESS = re.compile(r"(.*)\[(\d{1,10})\]")


@dataclass(frozen=True)
class Image:
    name: str
    path: str | None = None
    uuid: str | None = None  # 32 lower-case hex digits
    base: int = 0
    end: int = 0


@dataclass(frozen=True)
class StackFrame:
    index: int
    image: Image | None = None
    symbol: str | None = None
    file: str | None = None
    line: int | None = None
    offset: int | None = None  # from the image's base


@dataclass(kw_only=True)
class ReportedProcess:
    """The process that a report or a sample is about."""

    process: str
    pid: int | None = None
    path: str | None = None
    bundle_id: str | None = None
    is_truncated: bool = False
    own_images: frozenset[str] = frozenset()  # by name, in a report that gives no paths

    def is_own(self, frame: StackFrame) -> bool:
        """Whether a frame is in the app, one of its frameworks or a test bundle."""
        if (image := frame.image) is None:
            return False
        if image.path is None:
            is_main = image.name.removesuffix(".debug.dylib") in (self.process, self.bundle_id)
            return is_main or image.name in self.own_images
        if _SYSTEM_PATH.search(image.path):
            return image.path == self.path and "/Xcode/Agents/" not in image.path  # xctest
        bundle = _BUNDLE.search(self.path or "")
        is_built_here = ".xctest/" in image.path or "/Build/Products/" in image.path
        return not bundle or bundle[0] in image.path or is_built_here

    def first_own(self, frames: list[StackFrame]) -> StackFrame | None:
        return next(filter(self.is_own, frames), None)


@dataclass(kw_only=True)
class CrashReport(ReportedProcess):
    os_version: str | None = None
    time: datetime | None = None
    is_simulator: bool = False
    simulator_id: str | None = None
    is_fatal: bool = True  # the system also writes reports about processes that it lets live
    exception_type: str | None = None
    signal: str | None = None
    subtype: str | None = None
    namespace: str | None = None  # of the termination: SIGNAL, DYLD, FRONTBOARD, JETSAM...
    code: int | None = None
    termination: str | None = None
    messages: list[str] = field(default_factory=list)  # what libraries said as it died
    crashed_thread: int | None = None
    thread_name: str | None = None
    frames: list[StackFrame] = field(default_factory=list)
    exception_frames: list[StackFrame] = field(default_factory=list)
    hit_stack_guard: bool = False


@dataclass(kw_only=True)
class Sample(ReportedProcess):
    tool: str
    event: str | None = None  # why the system wrote it, if it was not asked for
    is_of_all_threads: bool = False  # a resource report does not tell them apart
    interval_ms: float | None = None
    thread_count: int = 0
    main_samples: int = 0
    # The main thread's most frequent path, innermost first, each frame with its count.
    heaviest: list[tuple[StackFrame, int]] = field(default_factory=list)
    busiest_tops: list[tuple[str, int]] = field(default_factory=list)  # over all threads
    other_threads: list[tuple[StackFrame, ...]] = field(default_factory=list)  # at one moment


def is_system_image(name: str) -> bool:
    return bool(_SYSTEM_NAME.fullmatch(name))


def main_image(names: list[str], bundle_id: str | None) -> str | None:
    """Guess the executable from the image of each frame, given innermost first.

    It is the one that the loader called, or that the bundle id ends with, or the outermost.
    """
    own = [name for name in names if not is_system_image(name)]
    pairs = itertools.pairwise(names)
    started = [name for name, caller in pairs if "dyld" in caller and not is_system_image(name)]
    named = [name for name in own if (bundle_id or "").lower().endswith(f".{name.lower()}")]
    return next((name.removesuffix(".debug.dylib") for name in started + named + own[-1:]), None)


def plain_uuid(text: str | None) -> str | None:
    digits = (text or "").replace("-", "").lower()
    return digits if re.fullmatch("[0-9a-f]{32}", digits) and digits.strip("0") else None


def simulator_id_in(*texts: str | None) -> str | None:
    found = _SIMULATOR_ID.search("\n".join(filter(None, texts)))
    return found[1] if found else None


def parse_time(text: str | None) -> datetime | None:
    if found := _TIME.search(text or ""):
        with contextlib.suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(f"{found[1]}T{found[2]}{found[3] or ''}")
            return moment if moment.tzinfo else moment.astimezone()
    return None


def real_place(file: str | None, line: int | None) -> tuple[str | None, int | None]:
    """Drop the line 0 or made-up file that compilers give to code with no place in the source."""
    if not file or "<compiler-generated>" in file or file in ("??", "<stdin>"):
        return None, None
    return file, line if line and line > 0 else None


def field_of(row: str) -> tuple[str, str] | None:
    found = _FIELD.fullmatch(row)
    return (found[1], found[2] or "") if found else None


def fields_in(rows: list[str]) -> dict[str, str]:
    """Return the `Name: value` fields of a text report. The first of each name wins."""
    return dict(filter(None, (field_of(row.strip()) for row in reversed(rows))))


def points_at_stack_guard(rows: list[str]) -> bool:
    return any(row.startswith("--->") and "stack guard" in row.lower() for row in rows)


def name_and_pid(text: str) -> tuple[str, int | None]:
    found = _PROCESS.match(text)
    return (found[1].strip(), int(found[2])) if found else (text, None)


def images_in(rows: list[str]) -> list[Image]:
    images = []
    for row in rows:
        if not (found := _IMAGE.fullmatch(row.strip())):
            continue
        rest = found[3]
        uuid = _UUID.search(rest)
        path = rest[uuid.end() :].strip() if uuid else rest[max(0, rest.find(" /")) :].strip()
        base, end = int(found[1], 16), int(found[2].replace("???", "0"), 16)
        if path.startswith("/"):
            name = path.rpartition("/")[2]
            images.append(Image(name, path, plain_uuid(uuid and uuid[1]), base, end))
        elif uuid:
            images.append(Image(rest.split()[0], None, plain_uuid(uuid[1]), base, end))
    return images


def image_at(images: list[Image], address: int) -> Image | None:
    return next((image for image in images if 0 < image.base <= address <= image.end), None)
