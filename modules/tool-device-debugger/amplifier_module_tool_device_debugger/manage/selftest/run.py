"""One run: make a simulator, check each assumption on it, delete it, and save the results."""

import contextlib
import json
import platform
import secrets
import tempfile
import traceback
from collections import Counter
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ...core.call import Call
from ...core.errors import DebuggerError, as_debugger_error
from ...core.files import read_record, write_record
from ...core.programs import find_program, observing_programs
from ...core.project import Project
from ...targets.simulator.listing import no_effect, relisted
from ...targets.target import Target
from ...tools.simctl import system
from ...tools.simctl.inventory import list_device_types, list_runtimes, list_simulators
from ...tools.simctl.runner import Simctl
from ...tools.xcode.xcodebuild import XcodeSetup, parse_version
from .. import simulators
from ..models import CreateSim
from .assumptions import Assumption, AssumptionResult, BrokenError, Result, UncheckedError
from .checks import build, capture, crash, images, log, output, screen, settings, simctl, stores
from .groups import BEYOND_REACH, GROUPS, Group
from .rig import Options, Rig
from .transcript import VERSION, Scrubber, Transcript

_FORMAT = 1
_STEP_S = 600.0

_EXCHANGES, _RESULTS = "exchanges.jsonl", "results.json"
_STOP_S = 60.0
_MODULES = (build, capture, crash, images, log, output, screen, settings, simctl, stores)
_CHECKS = {module.__name__.rpartition(".")[2]: module for module in _MODULES}


def run(call: Call, options: Options) -> dict[str, Any]:
    """Run the self-test and return its reply. Raise only if it could not begin."""
    _require_xcode(call)
    _make_output_folder(options.output)
    with (
        call.store.lock("selftest", call.scope.within(1), "running selftest"),
        tempfile.TemporaryDirectory(prefix="selftest-") as scratch,
        (options.output / _EXCHANGES).open("w") as file,
    ):
        folder, name = Path(scratch).resolve(), f"device-debugger-selftest-{secrets.token_hex(4)}"
        labels = {folder: "<scratch>", call.store.root: "<store>"}
        scrub = Scrubber(labels | ({call.project.root: "<project>"} if options.project else {}))
        attempt = _SelftestRun(
            _isolated(call, folder, name), options, Transcript(file, scrub, name)
        )
        with observing_programs(attempt.transcript.program):
            attempt.perform(folder, name)
    reply = attempt.reply(scrub)
    saved = {"version": VERSION, **reply}
    (options.output / _RESULTS).write_text(json.dumps(saved, indent=2) + "\n")
    return reply | {"saved_in": str(options.output)}


def _require_xcode(call: Call) -> None:
    try:
        if find_program("xcrun"):
            list_runtimes(Simctl.of(call))
            return
    except DebuggerError as error:
        if error.code != "missing_tool":
            raise
    raise DebuggerError(
        "missing_tool",
        "selftest needs a Mac with Xcode, and there is no simctl here. Nothing was checked.",
        "Run it on such a Mac. If this is one, doctor says how to select its Xcode.",
    )


def _make_output_folder(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise DebuggerError(
            "invalid_input",
            f"{folder} exists and is not an empty folder. Nothing was checked.",
            "Pass --output as a new or empty folder.",
        )
    folder.mkdir(parents=True, exist_ok=True)


def _isolated(call: Call, folder: Path, owner: str) -> Call:
    """Return a call with its own owner and project, keeping only the user's choice of tools."""
    stated = call.settings
    tools = {"ui_driver": stated.ui_driver}
    xcode = {"developer_dir": call.tool_env["DEVELOPER_DIR"]} if stated.developer_dir else {}
    caller = replace(call.caller, working_dir=folder, owner=owner, config=tools | xcode)
    chosen = stated.model_copy(update=xcode)
    return replace(call, caller=caller, project=Project(folder, folder), settings=chosen)


def _assumptions_of(group: Group) -> list[Assumption]:
    """List the assumptions that a group's module declares, in order, without imported ones."""
    module = _CHECKS[group]
    declared = (value for value in vars(module).values() if isinstance(value, Assumption))
    return [each for each in declared if each.check.__module__ == module.__name__]


class _SelftestRun:
    def __init__(self, call: Call, options: Options, transcript: Transcript) -> None:
        self.call, self.options, self.transcript = call, options, transcript
        chosen = [group for group in GROUPS if group in (options.groups or GROUPS)]
        self._planned = [each for group in chosen for each in _assumptions_of(group)]
        self._results: dict[Assumption, AssumptionResult] = {}
        self._errors: list[DebuggerError] = []
        self._setup = {
            "device_debugger": version("amplifier-module-tool-device-debugger"),
            "system": platform.platform(terse=True) + " " + platform.machine(),
        }

    def perform(self, folder: Path, name: str) -> None:
        call, options = self.call, self.options
        try:
            _delete_simulator(call)
            self._note_xcode()
            call.scope.progress("Creating a simulator")
            simulator = _create_simulator(call, name, options.device_type, options.runtime)
            model = str(simulator.facts.get("device_type")).rpartition(".")[2]
            self._setup["simulator"] = f"{model}, {simulator.os}"
            rig = Rig(call, options, folder, self.transcript, simulator)
            for assumption in self._planned:
                self._result_of(rig, assumption)
        except Exception as error:
            self._errors.append(as_debugger_error(error))
        finally:
            self._clean_up()

    def _note_xcode(self) -> None:
        if find_program("xcodebuild"):
            done = XcodeSetup(self.call.scope, self.call.tool_env).xcodebuild("-version")
            self._setup["xcode"] = parse_version(done.stdout) or "unknown"

    def _clean_up(self) -> None:
        self.transcript.check = "cleanup"
        with contextlib.suppress(OSError):  # the terminal may be gone
            self.call.scope.progress("Deleting the simulator")
        uncancellable = replace(self.call.caller, is_cancelled=lambda: False)
        self.call.dispatch({"operation": "stop", "timeout_s": _STOP_S}, uncancellable)
        try:
            _delete_simulator(self.call)
        except DebuggerError as error:
            self._errors.insert(0, error)

    def _result_of(self, rig: Rig, assumption: Assumption) -> Result:
        if assumption not in self._results:
            result, detail = self._examine(rig, assumption)
            self._results[assumption] = AssumptionResult(
                assumption.name, result, assumption.statement, detail
            )
        return self._results[assumption].result

    def _examine(self, rig: Rig, assumption: Assumption) -> tuple[Result, str]:
        for needed in assumption.needs:
            if (result := self._result_of(rig, needed)) != "held":
                why = self._results[needed].detail
                return "not checked", why if result == "not checked" else f"Needs {needed.name}."
        self.call.scope.check_cancelled()
        self.call.scope.progress(f"Checking {assumption.name}")
        self.transcript.check = assumption.name
        try:
            return "held", assumption.check(rig)
        except BrokenError as broken:
            return "did not hold", str(broken)
        except UncheckedError as unchecked:
            return "not checked", str(unchecked)
        except Exception as error:
            self.call.scope.check_cancelled()
            failure = as_debugger_error(error)
            if failure.code == "missing_tool":
                return "not checked", f"{failure.message} {failure.hint}"
            if failure.code == "internal":  # our own bug, so nothing was learned
                self.transcript.observed("traceback", traceback.format_exc())
                self._errors.append(failure)
                return "not checked", failure.message
            return "did not hold", failure.message

    def reply(self, scrub: Scrubber) -> dict[str, Any]:
        findings = list(self._results.values())
        findings += [
            AssumptionResult(each.name, "not checked", each.statement, "The run ended before it.")
            for each in self._planned
            if each not in self._results
        ]
        findings += [] if self.options.groups else BEYOND_REACH
        counts = Counter(finding.result for finding in findings)
        summary = (
            f"{counts['held']} held, {counts['did not hold']} did not hold, "
            f"{counts['not checked']} not checked."
        )
        reply = {"ok": True, "summary": summary, **self._setup}
        reply["checks"] = [asdict(each) | {"detail": scrub(each.detail)} for each in findings]
        if self._errors:
            error = self._errors[0]
            reply["summary"] = f"{scrub(error.message)} {summary}"
        elif counts["did not hold"]:
            hint = f"Please read {_RESULTS} and {_EXCHANGES}, then attach them to a bug report."
            error = DebuggerError("verification_failed", summary, hint)
        else:
            return reply
        stated = {"code": error.code, "message": scrub(error.message), "hint": error.hint}
        return reply | dict(scrub(error.evidence)) | {"ok": False, "error": stated}


def _create_simulator(
    call: Call, name: str, device_type: str | None, runtime: str | None
) -> Target:
    request = CreateSim(name=name, device_type=device_type or _iphone(call), runtime=runtime)
    call.scope.check_cancelled()
    write_record(_name_file(call), _FORMAT, {"name": name})
    # Shielded: the service would finish an interrupted `create` after we had looked for it.
    made = simulators.create(call.with_scope(call.scope.shielded(_STEP_S)), request).simulator
    target = made and relisted(call, made.id)
    if not target:
        raise no_effect("create", f"{name} is not listed")
    return target


def _delete_simulator(call: Call) -> None:
    """Delete the simulator that is noted in the store, by this run or by one that was killed."""
    noted = read_record(_name_file(call), _FORMAT)
    if not noted:
        return
    call = call.with_scope(call.scope.shielded(_STEP_S))
    simctl, name = Simctl.of(call), noted["name"]
    try:
        for udid in [each.udid for each in list_simulators(simctl) if each.name == name]:
            with contextlib.suppress(DebuggerError):
                system.shut_down(simctl, udid)
            simctl.on("delete", udid, timeout_s=_STEP_S)
            if relisted(call, udid):
                raise no_effect("delete", "it is still listed")
    except DebuggerError as error:
        raise DebuggerError(
            "tool_failed",
            f"The simulator {name} could not be deleted. {error.message}",
            f"Run: xcrun simctl delete {name}",
        ) from None
    _name_file(call).unlink()


def _name_file(call: Call) -> Path:
    return call.store.area("selftest") / "simulator.json"


def _iphone(call: Call) -> str:
    """Choose the newest plain iPhone (no Pro, Plus or other suffix) that the newest iOS runs."""
    simctl = Simctl.of(call)
    runs = simulators.ios_runtimes(simctl)[0].device_types
    numbered = {
        int(number): model.identifier
        for model in list_device_types(simctl)
        if (number := model.name.removeprefix("iPhone ")).isdigit()
        and (not runs or model.identifier in runs)
    }
    if not numbered:
        raise DebuggerError(
            "not_found", "No iPhone model is known to run the newest iOS.", "Pass --device-type."
        )
    return numbered[max(numbered)]
