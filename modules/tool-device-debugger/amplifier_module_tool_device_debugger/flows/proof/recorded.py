"""Finding an earlier failure that can serve as the old side, which saves a build."""

import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from ...build import sources as tracking
from ...build.base import Base
from ...build.verdicts import VerdictRecord, environment_id
from ...capture.lookup import require_capture
from ...core.call import Call
from ...core.documents import Json
from ...core.errors import DebuggerError
from ..runs import load_run
from .app_data import AppData
from .old_tree import files_in, ignored_inputs, is_dependency

# Files by which a program says where it is. The next launch does not read them.
_NO_DATA = re.compile(r"(?:.*[._-])?(?:port|pid|lock|sock|log|ready)s?(?:\.txt)?", re.IGNORECASE)


def recorded_failure(
    call: Call, records: Iterable[VerdictRecord], base: Base, own_files: set[Path], data: AppData
) -> Json | None:
    """Return the reply of this check's latest run on the base's sources, if it failed.

    It does not serve if the check, the settings, the environment, an ignored file or the app's
    data has changed since its app started: that, and not the code, could be why it now passes.
    """
    with contextlib.suppress(DebuggerError, OSError):  # such as a run that has been pruned
        record = next((each for each in records if _is_about(call, each, base, own_files)), None)
        if record is None or record.verdict != "failed" or not (record.run and record.capture):
            return None
        capture = require_capture(call, record.capture)
        if capture.target.id != data.target.id:
            return None
        if record.environment != environment_id(call.caller.variables):
            return None
        began, bundle_id = capture.meta.created, capture.app.bundle_id
        inputs = [each for each in ignored_inputs(call, base.top) if not is_dependency(each)]
        files = {file for each in inputs for file in files_in(call, each)} | own_files
        files |= {base.top / name for name in record.written}
        files |= set(filter(None, [call.project.settings_file]))
        if any(_has_changed(file, began) for file in files) or _has_lost_a_file(record, inputs):
            return None
        if data.target.traits.installs_apps and not data.is_untouched_since(bundle_id or "", began):
            return None
        return {**load_run(call, record.run)[1]["reply"], "run": record.run}
    return None


def _is_about(call: Call, record: VerdictRecord, base: Base, own_files: set[Path]) -> bool:
    if record.sources.doubt:
        return False
    differing = tracking.differences(call.scope, record.sources, base.sources)
    return all(name in record.written or base.top / name in own_files for name in differing)


def _has_lost_a_file(record: VerdictRecord, inputs: list[Path]) -> bool:
    """Say whether something ignored, such as a bad cache, may have been deleted since."""
    paths = (record.sources.path(name) for name in record.ignored)
    if not all(os.path.lexists(path) or _NO_DATA.fullmatch(path.name) for path in paths):
        return True
    folders = (Path(folder) for each in inputs for folder, _, _ in os.walk(each))
    return any(folder.stat().st_mtime >= record.time for folder in folders)


def _has_changed(file: Path, since: float) -> bool:
    return not _NO_DATA.fullmatch(file.name) and file.lstat().st_ctime >= since
