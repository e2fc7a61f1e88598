"""Summarising a crash report or a stack sample in a small reply."""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.files import read_user_file
from ..core.models import reply_size
from ..core.store import save_details
from ..core.text import counted, decode_saved, one_line
from ..tools.reports.model import CrashReport, Sample, StackFrame
from ..tools.reports.reader import MAX_REPORT_BYTES, parse_reports
from .frames import first_source, place_of, short, shown, summarise_sample, top_and
from .meanings import cause_of, failed_check, meaning_of, reason_of
from .models import CrashesReply
from .symbols import Symbolicator

_MAX_SUMMARY_BYTES = 1400
_MAX_BUNDLED = 50
_ENVELOPE_BYTES = 64  # `ok`, `kind` and the details id
# How many top frames to show, and how wide their names may be. The first that fits is used.
_LAYOUTS = ((8, 120), (6, 120), (5, 120), (4, 120), (3, 120), (3, 60))


def read_reports(path: Path) -> list[CrashReport] | Sample:
    if is_crash_point(path):
        return _crash_point(path)
    text = decode_saved(read_user_file(path, MAX_REPORT_BYTES))
    return parse_reports(text, one_line(path.name, 80))


def is_crash_point(path: Path) -> bool:
    return path.suffix == ".xccrashpoint" and path.is_dir()


def _crash_point(bundle: Path) -> list[CrashReport]:
    """Read the reports in a bundle from Xcode's Organizer: the newest with source lines first."""
    files = [file for file in bundle.rglob("*") if file.suffix in (".crash", ".ips")]
    # A name starts with its date. Xcode keeps a symbolicated copy further down, under that name.
    by_name = {file.name: file for file in sorted(files, key=lambda file: len(file.parts))}
    reports: list[CrashReport] = []
    for name in sorted(by_name, reverse=True)[:_MAX_BUNDLED]:
        with contextlib.suppress(DebuggerError):
            parsed = read_reports(by_name[name])
            reports += parsed if isinstance(parsed, list) else []
    if not reports:
        raise DebuggerError(
            "invalid_input",
            f"{one_line(bundle.name, 80)} holds no crash report that can be read.",
            "Select the crash in Xcode's Organizer, which downloads its logs, and copy it again.",
        )
    return sorted(reports, key=lambda report: not ((own := blamed_frame(report)) and own.line))


def symbols_path(call: Call, named: str | None) -> Path | None:
    path = call.project.path(named) if named else None
    if path and not path.exists():
        raise DebuggerError(
            "not_found", f"There are no symbols at {path}.", "Pass a dSYM, or a folder with some."
        )
    return path


def explain_reports(
    call: Call, parsed: list[CrashReport] | Sample, path: Path, symbols: Path | None = None
) -> CrashesReply:
    if isinstance(parsed, Sample):
        stuck = summarise_sample(call, parsed, symbols, path.parent)
        return CrashesReply(
            summary=stuck.sentence,
            process=short(parsed.process, 60),
            pid=parsed.pid,
            reason=parsed.event and short(parsed.event, 300),
            sample=stuck.sample,
            source=stuck.source,
            warnings=stuck.warnings,
        )
    report, warnings = symbolicated(call, parsed[0], symbols, path.parent)
    if (others := parsed[1:]) and report.namespace != "JETSAM":
        warnings.append(f"{counted(len(others), 'more report')} can be read with details.")
    elif others:
        names = ", ".join(short(other.process, 30) for other in others[:4])
        warnings.append(f"It also ended {counted(len(others), 'other')}, such as {names}.")
    reply = summarise(call, report, warnings)
    if report.frames or report.exception_frames or others:
        reply.details = save_details(call.store, _in_full([report, *others]))
    return reply


def symbolicated(
    call: Call, report: CrashReport, symbols: Path | None = None, beside: Path | None = None
) -> tuple[CrashReport, list[str]]:
    naming = Symbolicator(call, report, symbols, beside)
    thrown = naming.named_frames(report.exception_frames, top_is_exact=False)
    frames = naming.named_frames(report.frames, top_is_exact=True)
    return replace(report, frames=frames, exception_frames=thrown), naming.warnings


def blamed_frame(report: CrashReport) -> StackFrame | None:
    """Return the app's first frame, preferring the stack where an exception was thrown.

    An uncaught exception's thread shows only the handler.
    """
    frames = [*report.exception_frames, *report.frames]
    placed = [frame for frame in frames if frame.line or not failed_check(frame)]
    return report.first_own(placed) or report.first_own(frames)


def summarise(
    call: Call, report: CrashReport, warnings: list[str], redact: Callable[[str], str] = str
) -> CrashesReply:
    project = call.project
    own = filter(report.is_own, report.exception_frames or report.frames)
    with_source, source = first_source(project, own)
    first, reason = report.first_own(report.frames), reason_of(report)
    if report.is_truncated:
        warnings = ["The report is cut off or damaged, so frames may be missing."]
    if source and report.time:
        saved = (project.root / source.file).stat().st_mtime
        if saved > report.time.timestamp() + 1:
            warnings = [*warnings, "The source was saved after the crash; lines may have moved."]
    reply = CrashesReply(
        summary=_sentence(report, with_source or blamed_frame(report)),
        process=short(report.process, 60),
        pid=report.pid,
        bundle_id=report.bundle_id and short(report.bundle_id, 100),
        os_version=report.os_version and short(report.os_version, 40),
        simulator=report.is_simulator or None,
        time=report.time and report.time.isoformat(timespec="seconds"),
        exception_type=report.exception_type and short(report.exception_type, 40),
        signal=report.signal and short(report.signal, 20),
        meaning=meaning_of(report),
        reason=reason and short(redact(reason), 300),
        crashed_thread=report.crashed_thread,
        first_app_frame=first and first.index,
        warnings=warnings,
    )
    thrown = report.exception_frames
    # The first two frames of every exception are the runtime's own.
    thrower = next((f for f in thrown if "xception" not in (f.symbol or "")), None)
    chosen = top_and(thrown, 0, thrower, report.first_own(thrown), with_source if thrown else None)
    for count, width in _LAYOUTS:
        frames = top_and(report.frames, count, first, None if thrown else with_source)
        reply.frames = [shown(project, f, 120 if f is first else width) for f in frames]
        reply.exception_frames = [shown(project, frame, width) for frame in chosen]
        size = reply_size(reply.model_dump(mode="json", exclude_defaults=True))
        if size + _ENVELOPE_BYTES <= _MAX_SUMMARY_BYTES:
            break
    reply.source = source
    return reply


def how_it_died(report: CrashReport) -> str:
    """Completes "The app ..."."""
    cause = short(cause_of(report), 60)
    if not report.is_fatal:
        return f"was reported but not ended ({cause})"
    if cause == "EXC_RESOURCE" and not (report.signal or report.namespace):
        return f"went over a limit ({cause})"  # such a report does not say that it was ended
    by_system = cause in ("watchdog", "jetsam") or report.signal == "SIGKILL"
    if cause == "EXC_CRASH" and report.signal:
        cause = short(report.signal, 20)
    return f"{'was killed' if by_system else 'crashed'} ({cause})".removesuffix(" (unknown)")


def _sentence(report: CrashReport, blamed: StackFrame | None) -> str:
    where = f" at {place_of(blamed)}" if blamed else ""
    if not blamed and report.frames and not report.is_truncated:
        where = ", with none of its own code on the stack"
    return f"{short(report.process, 60)} {how_it_died(report)}{where}."


def _in_full(reports: list[CrashReport]) -> str:
    rows = []
    for report in reports:
        pid = "" if report.pid is None else f" [{report.pid}]"
        rows.append(f"{report.process}{pid}: {reason_of(report) or cause_of(report)}")
        thread = f"Thread {report.crashed_thread} {report.thread_name or ''}".replace(" None ", " ")
        for title, frames in (("Exception", report.exception_frames), (thread, report.frames)):
            rows += [f"{title.strip()}:"] if frames else []
            rows += map(_row, frames)
    return "\n".join(rows)


def _row(frame: StackFrame) -> str:
    image = frame.image.name if frame.image else "?"
    place = f" ({frame.file}:{frame.line or '?'})" if frame.file else ""
    return f"{frame.index} {image} {frame.symbol or f'+ {frame.offset}'}{place}"
