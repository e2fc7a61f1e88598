"""`prove`: the old side, then the new one, so that the new build is what stays installed."""

import os
from dataclasses import replace
from pathlib import Path

from ...build import sources as tracking
from ...build.base import Base, resolve_base
from ...build.sources import Sources
from ...build.verdicts import recorded_verdicts
from ...capture.lookup import all_captures, require_capture
from ...capture.stop import end_app
from ...core.call import Call
from ...core.documents import Json, map_text
from ...core.errors import DebuggerError
from ...core.models import DEFAULT_REPLY_BYTES
from ...core.roles import Role, map_by_role, request_of
from ...targets.abilities.screen import Display
from ...targets.target import Target
from ...targets.tiers import implementation
from ...verify.evidence import CLEAN_UP_S
from ...verify.launch.origin import Origin, listed, sources_now
from ..flow import Vocabulary
from .app_data import AppData
from .check import PlannedCheck, files_of, for_old_side, plan_check, tests_among
from .models import Prove, ProveReply
from .old_tree import OldTree, has_products, ignored_inputs, is_built, old_tree
from .outcome import (
    REPLY_BYTES,
    Judged,
    conclude,
    judge_control,
    judge_new,
    judge_old,
    misses_a_file,
    shorten,
)
from .recorded import recorded_failure

_SIDE_BYTES = 64_000  # so that no step is cut from a side's reply


def prove(call: Call, request: Prove, vocabulary: Vocabulary) -> ProveReply:
    if call.caller.project:
        raise DebuggerError(
            "unsupported",
            "prove needs the git history, which is not sent to a remote Mac.",
            "Call verify before and after the fix, or run prove in a clone on the Mac.",
        )
    call, check = plan_check(call, request, vocabulary)
    call = replace(call, caller=replace(call.caller, project=call.project, retry="prove again"))
    records = list(recorded_verdicts(call.store, call.project.root))
    now = sources_now(call)
    # What the app itself has written is no change of the user's.
    written = {name for record in records for name in record.written}
    app_files = _not_in_git(call, now, written)
    now = tracking.with_files_of(now, Sources(now.top, now.commit), app_files)
    base = resolve_base(call.scope, now, request.base)
    own_files = _own_files(call, check, base)
    data = AppData(call, check.target(call), request.fresh)
    has_ready = any(
        check.launch.get(name, getattr(call.settings, name)) for name in ("ready", "ready_port")
    )

    before, control, warnings = None, None, list[str]()
    same_check = [record for record in records if record.check == check.id]
    same_check = [] if request.force or request.fresh else same_check
    if reply := recorded_failure(call, same_check, base, own_files, data):
        before = replace(judge_old(reply, check, has_ready, base.changed), run=reply["run"])
    if before is None or before.doubt:
        with old_tree(call, base) as tree:
            _fill(tree, base, own_files, app_files)
            reply = _run_old_side(call, check, tree, data)
        before, warnings = judge_old(reply, check, has_ready, base.changed), tree.warnings
        if before.verdict == "failed" and _may_be_the_copy(tree, check, data.target, reply):
            control = _run_control(call, check, base, own_files, app_files)
    after = _run_new_side(call, check, base, data)
    if control and after.verdict == "passed":
        before = judge_control(before, control)

    proof = conclude(before, after, base.commit[:12], base.label)
    proof.goal = request.goal or after.reply.get("goal")
    proof.warnings += warnings
    taken = [name for name in base.changed if base.top / name in own_files]
    if taken and proof.before.verdict == "passed":
        names = listed(call, base.sources, taken)
        proof.warnings.append(f"As part of the check, both sides had today's {names}.")
    if data.target.traits.installs_apps and not before.run and "capture" not in after.reply:
        proof.warnings.append("The new build was not launched, so the old one may be installed.")
    shorten(proof, REPLY_BYTES if call.max_bytes == DEFAULT_REPLY_BYTES else call.max_bytes)
    return proof


def _fill(tree: OldTree, base: Base, own_files: set[Path], app_files: set[str]) -> None:
    tree.bring_local_state(base.changed)
    for file in sorted(own_files):
        tree.bring(file, moves_paths=True)
    tree.bring_inputs(ignored_inputs(tree.call, base.top))
    tree.bring_inputs(_data_among(base, app_files))


def _may_be_the_copy(tree: OldTree, check: PlannedCheck, target: Target, reply: Json) -> bool:
    """Say whether a failure may come from what the scratch tree lacks, and not from the code."""
    if target.traits.installs_apps:  # such an app reads nothing from the tree once it is built
        return False
    if tree.warnings or misses_a_file(reply):
        return True
    builds = check.launch.get("build_command", tree.call.settings.build_command)
    return not builds and has_products(tree.call, tree.new)


def _run_control(
    call: Call, check: PlannedCheck, base: Base, own_files: set[Path], app_files: set[str]
) -> Json:
    """Run today's code in a scratch tree. The report leaves this run out."""
    call, sides = call.with_timeout(call.timeout_s), list(call.history.nested)
    with old_tree(call, base) as tree:
        for name in base.changed:
            tree.bring(base.top / name)
        _fill(tree, base, own_files, app_files)
        reply = _run_old_side(call, check, tree, AppData(call, check.target(call), False))
    call.history.nested = sides
    return reply


def _not_in_git(call: Call, now: Sources, names: set[str]) -> set[str]:
    if not (names := names & now.files.keys()) or not now.commit:
        return set()
    return names - set(tracking.source_names(call.scope, Sources(now.top, now.commit)))


def _data_among(base: Base, written: set[str]) -> list[Path]:
    """Pick the app's data, which the new side will find too. A build makes its own code."""
    return [base.top / name for name in sorted(written) if not tracking.is_code(name)]


def _own_files(call: Call, check: PlannedCheck, base: Base) -> set[Path]:
    """Return the files that both sides take from the new tree. Something else must differ."""
    new_files = set(base.changed) - set(tracking.source_names(call.scope, base.sources))
    own = files_of(call, check, base.top, new_files) | tests_among(call, base.top, base.changed)
    own = {file for file in own if not is_built(file, base)}
    if all(base.top / name in own for name in base.changed):
        raise DebuggerError(
            "invalid_input",
            f"Both sides would run the same app, since only the check differs from {base.label}: "
            f"{listed(call, base.sources, base.changed)}.",
            "If the fix is committed, pass an earlier base. If such a file is the app, name it in "
            "program or args.",
        )
    return own


def _run_old_side(call: Call, check: PlannedCheck, tree: OldTree, data: AppData) -> Json:
    def moved(text: str, role: Role, place: object) -> str:
        if Role.PATH in role and os.path.lexists(path := call.project.path(text)):
            return str(tree.path(path))
        return (
            tree.moved(text) if role & (Role.PATH | Role.MAY_HOLD_PATH | Role.VARIABLES) else text
        )

    parameters = map_by_role(for_old_side(check.parameters), request_of(check.operation), moved)
    if check.flow:
        is_inside = check.flow.is_relative_to(tree.new)
        copy = tree.path(check.flow) if is_inside else tree.old.with_name(check.flow.name)
        parameters["path"] = str(tree.bring(check.flow, copy, moves_paths=True))
    if data.target.traits.installs_apps:  # the old tree has no last simulator of its own
        parameters |= {"target": data.target.id, "keep_app": True}  # for its picture
    old = tree.caller_of(call)
    caller = replace(
        old.caller,
        before_install=lambda bundle_id: data.save(bundle_id, tree.old.parent),
        progress=lambda text: call.scope.progress(f"Before: {text}"),
    )
    try:
        reply = _invoke(replace(old, caller=caller), check.operation, parameters, data.target)
    finally:
        ending = call.with_scope(call.scope.shielded(CLEAN_UP_S))
        for capture in all_captures(ending):
            if capture.meta.state != "ended" and capture.meta.project == str(old.project.root):
                end_app(ending, capture, "the old side of a proof ended")
        data.restore()
    # The scratch tree is about to go, and the user knows these files by their own paths.
    reply |= map_text(reply, lambda text, place: text.replace(str(tree.old), str(tree.new)))
    if (error := reply.get("error", {})).get("code") == "denied":
        raise DebuggerError.from_json(error)
    return reply


def _run_new_side(call: Call, check: PlannedCheck, base: Base, data: AppData) -> Judged:
    data.call = call = call.with_timeout(call.timeout_s)
    caller = replace(
        call.caller,
        before_install=data.delete if data.is_deleted else None,
        progress=lambda text: call.scope.progress(f"After: {text}"),
    )
    parameters = {name: value for name, value in check.parameters.items() if name != "base"}
    parameters |= {"base": base.commit} if parameters.get("coverage") else {}
    reply = _invoke(replace(call, caller=caller), check.operation, parameters, data.target)
    origin = (
        Origin.load(require_capture(call, reply["capture"]).job.folder) if reply["ok"] else None
    )
    return judge_new(reply, origin.sources.doubt if origin else None)


def _invoke(call: Call, operation: str, parameters: Json, target: Target) -> Json:
    """Run one side. The report gets a picture of the screen that it ended on."""
    reply = call.invoke({"operation": operation, **parameters, "max_bytes": _SIDE_BYTES})
    call.scope.check_cancelled()
    is_up = reply.get("state") == "running" and "screenshot" not in reply
    if is_up and implementation(target.tier, Display):
        shot = call.invoke({"operation": "screenshot", "target": target.id, "max_pixels": 900})
        call.history.nested.pop()
        call.history.nested[-1].picture = shot.get("path")
    return reply
