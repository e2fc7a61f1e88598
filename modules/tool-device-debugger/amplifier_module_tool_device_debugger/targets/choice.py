"""Listing targets and choosing one. When several would do, the caller has to name one."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..core.call import Call
from ..core.errors import DebuggerError, did_you_mean
from ..core.files import read_record, write_record
from ..core.text import counted, one_line
from .abilities.base import Ability
from .models import ListTargets, TargetRow, TargetsReply
from .target import Target, Tier
from .tiers import all_tiers, cannot, implementation, list_tiers

_SHOWN_CANDIDATES = 8
_LAST_USED_FORMAT = 1


def overview(call: Call, request: ListTargets) -> TargetsReply:
    listed, failures = list_tiers(call, all_tiers())
    words = fold(request.query or "").split()
    # Unusable targets are noise, unless one is asked for.
    found = [
        t
        for t in listed
        if all(w in _searchable_text(t) for w in words) and (words or not t.problem)
    ]
    found.sort(key=lambda target: (bool(target.problem), not target.is_running))
    shown = found[: request.limit]
    tiers = ", ".join(f"{count} {tier}" for tier, count in Counter(t.tier for t in found).items())
    summary = counted(len(found), "target") + (f" ({tiers})" if found else " match")
    if len(shown) < len(found):
        summary += f"; showing {len(shown)}, so narrow with query or raise limit"
    if not words and len(found) < len(listed):
        summary += f"; {len(listed) - len(found)} more cannot be used, and a query shows why"
    return TargetsReply(
        summary=summary + ".",
        targets=[
            TargetRow(id=t.id, name=t.name, tier=t.tier, os=t.os, state=t.state, problem=t.problem)
            for t in shown
        ],
        total=len(found),
        warnings=[f"{failure.message} {failure.hint}" for failure in failures],
    )


def choose_target(
    call: Call,
    ability: type[Ability],
    named: str | None,
    in_use: Sequence[Target] = (),
    tiers: Sequence[Tier] | None = None,
) -> Target:
    """Choose the named target, else the settings', the running app's or the only candidate."""
    if named := named or call.settings.target:
        return find_target(call, named, in_use)

    def is_able(tier: Tier) -> bool:
        return (tiers is None or tier in tiers) and implementation(tier, ability) is not None

    candidates = list({target.id: target for target in in_use if is_able(target.tier)}.values())
    if not candidates:
        able = [tier for tier in all_tiers() if is_able(tier)]
        listed, failures = list_tiers(call, able)
        usable = [target for target in listed if not target.problem]
        candidates = [target for target in usable if target.is_running] or usable
        # A phone that waits to be trusted is chosen, so that the error says what to do.
        candidates = candidates or [target for target in listed if target.state == "unpaired"]
        if not candidates:
            raise failures[0] if failures else _none_able(ability, able, in_use)
    if len(candidates) > 1:
        raise ambiguous(f"{len(candidates)} targets could {ability.does}.", candidates)
    return candidates[0]


def find_target(call: Call, named: str, in_use: Sequence[Target] = ()) -> Target:
    wanted = fold(named)

    def with_that_id(among: Sequence[Target]) -> list[Target]:
        return [target for target in among if wanted in map(fold, (target.id, *target.aliases))]

    if at_hand := with_that_id(in_use):
        return at_hand[0]
    targets: list[Target] = []
    failures: list[DebuggerError] = []
    for tier in all_tiers():  # each is slower to list than the one before
        listed, failed = list_tiers(call, [tier])
        targets, failures = targets + listed, failures + failed
        if matches := with_that_id(listed):
            break
    matches = matches or [target for target in targets if wanted == fold(target.name)]
    matches = [target for target in matches if not target.problem] or matches
    if len(matches) > 1:
        raise ambiguous(f"{len(matches)} targets are named {one_line(named)}.", matches)
    if not matches:
        hint = did_you_mean(named, {target.name for target in targets}) + "list_targets shows them."
        if all(target.traits.is_this_machine for target in targets):
            hint = "Only host was found. doctor says why there is no simulator or phone."
        raise DebuggerError(
            "not_found",
            " ".join([f"There is no target {one_line(named)}.", *(f.message for f in failures)]),
            hint,
        )
    return matches[0]


def ambiguous(message: str, candidates: Sequence[Target]) -> DebuggerError:
    shown = sorted(candidates, key=lambda target: not target.is_running)[:_SHOWN_CANDIDATES]
    return DebuggerError(
        "ambiguous",
        message,
        "Pass target as an id from candidates or list_targets.",
        candidates=[{"id": t.id, "name": t.name, "os": t.os, "state": t.state} for t in shown],
    )


def preferred_simulator(targets: Sequence[Target]) -> Target | None:
    """Return the first usable iPhone in the list, which is in order of preference, or an iPad."""
    ios = [t for t in targets if t.traits.is_simulated and t.os.startswith("iOS") and not t.problem]
    iphones = [t for t in ios if "iPhone" in (t.facts.get("device_type") or t.name)]
    return next(iter(iphones or ios), None)


def last_used(call: Call) -> str | None:
    """Return the id of the simulator or phone that this project used last."""
    record = read_record(_last_used_file(call), _LAST_USED_FORMAT)
    return record.get("id") if record else None


def remember_use(call: Call, target: Target) -> None:
    if not target.traits.is_this_machine:
        write_record(_last_used_file(call), _LAST_USED_FORMAT, {"id": target.id})


def fold(name: str) -> str:
    """Normalize a name for comparison. Apple's have curly apostrophes and non-breaking spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("’", "'").casefold().split())


def _none_able(ability: type[Ability], able: list[Tier], in_use: Sequence[Target]) -> DebuggerError:
    at_hand: Tier = in_use[0].tier if in_use else "host"
    lacks = not implementation(at_hand, ability)  # otherwise the caller ruled it out
    if in_use and lacks:
        return cannot(at_hand, ability)
    also = f", and the host tier cannot {ability.does}" if lacks else ""
    message = f"No {' or '.join(able)} is usable here{also}."
    return DebuggerError("unsupported", message, "doctor says what is missing.")


def _last_used_file(call: Call) -> Path:
    return call.store.project_folder(call.project.root) / "last_target.json"


def _searchable_text(target: Target) -> str:
    parts = (target.id, target.name, target.tier, target.os, target.state, *target.aliases)
    return fold(" ".join(parts))
