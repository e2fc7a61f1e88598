"""What this machine can do: launch, debug and measure programs, and list crash reports."""

import contextlib
import platform
import time
from pathlib import Path

import psutil

from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.processes import ProcessId, end_process
from ...tools import lldb_dap
from ...tools.reports.model import CrashReport, Sample
from ...tools.sampler import sample_process
from ..abilities.apps import (
    App,
    CrashReports,
    DebugAttacher,
    Launcher,
    Meter,
    Reading,
    ReportFile,
    Sampler,
    SourcePlan,
)
from ..abilities.base import TierTable
from ..target import HOST_ID, Target
from .mac_app import DebuggedMacAppSource, MacAppSource, is_mac_app
from .pty import UNATTENDED, DebuggerPtySource, ProgramSpec, TerminalSource

_CRASH_REPORTER = Path("/System/Library/CoreServices/ReportCrash")
_REPORT_ARRIVAL_S = 6.0  # about 2 s is usual
_MIN_INTERVAL_S = 0.25  # CPU time is counted in ticks, so a shorter interval is mostly noise
_MAX_READINGS = 400


def list_targets(call: Call) -> list[Target]:
    mac_version = platform.mac_ver()[0]
    system = f"macOS {mac_version}" if mac_version else platform.system()
    return [Target(HOST_ID, "This machine", "host", system, "running")]


class HostLauncher(Launcher):
    def prepare(self, app: App, args: list[str], env: dict[str, str]) -> SourcePlan:
        source = MacAppSource if is_mac_app(app) else TerminalSource
        return SourcePlan(source, self.program_spec(app, args, env))

    def program_spec(self, app: App, args: list[str], env: dict[str, str]) -> ProgramSpec:
        assert app.path
        return ProgramSpec([app.path, *args], env, str(self.call.project.root))

    def terminate(self, app: App, process: ProcessId | None) -> bool:
        if process is None or not process.is_alive():
            return False
        if not end_process(process):
            raise DebuggerError(
                "tool_failed",
                f"{app.name} (pid {process.pid}) survived SIGKILL.",
                "It may be blocked on a disk or held by a debugger; release it and try again.",
            )
        return True

    def is_running(self, app: App, process: ProcessId | None) -> bool:
        return process is not None and process.is_alive()


class HostDebugAttacher(DebugAttacher):
    """Has lldb start the program, since many systems let it debug only its own children."""

    def attach(self, pid: int) -> lldb_dap.AttachPlan:
        return lldb_dap.attaching(pid)

    def prepare_held(self, app: App, args: list[str], env: dict[str, str]) -> SourcePlan:
        spec = HostLauncher(self.call, self.target).program_spec(app, args, env)
        return SourcePlan(DebuggedMacAppSource if is_mac_app(app) else DebuggerPtySource, spec)

    def take_held(
        self, plan: SourcePlan, process: ProcessId | None, terminal: str | None
    ) -> lldb_dap.AttachPlan:
        spec = plan.spec
        assert isinstance(spec, ProgramSpec)
        assert terminal
        return lldb_dap.launching(spec.argv, UNATTENDED | spec.env, spec.cwd, terminal)


class HostCrashReports(CrashReports):
    def folders(self) -> list[Path]:
        return [Path.home() / "Library/Logs/DiagnosticReports"]

    @property
    def arrival_s(self) -> float:
        can_come = _CRASH_REPORTER.exists() or any(folder.is_dir() for folder in self.folders())
        return _REPORT_ARRIVAL_S if can_come else 0.0

    def files(self) -> list[ReportFile]:
        found = []
        for folder in self.folders():
            for path in (*folder.glob("*"), *folder.glob("Retired/*")):
                # A report is written under a hidden name first, and may be retired at any moment.
                if path.suffix in (".ips", ".crash") and not path.name.startswith("."):
                    with contextlib.suppress(FileNotFoundError):
                        found.append(ReportFile(str(path), path.stat().st_mtime))
        return found

    def fetch(self, file: ReportFile) -> Path:
        return Path(file.location)

    def delete(self, file: ReportFile) -> None:
        Path(file.location).unlink()

    def ran_here(self, report: CrashReport) -> bool:
        return not report.is_simulator


class HostMeter(Meter):
    memory_kind = "resident"

    def readings(self, pid: int, duration_s: float) -> tuple[list[Reading], bool]:
        steps = max(1, min(_MAX_READINGS, int(duration_s / _MIN_INTERVAL_S)))
        readings: list[Reading] = []
        began = time.monotonic()
        try:
            process = psutil.Process(pid)
            for step in range(steps + 1):
                self.call.scope.pause(began + step * duration_s / steps - time.monotonic())
                self.call.scope.check("measuring")
                percent, memory = process.cpu_percent(), process.memory_info().rss
                threads = process.num_threads()
                if not process.is_running() or process.status() == psutil.STATUS_ZOMBIE:
                    return readings, False
                at_s = time.monotonic() - began
                readings.append(Reading(at_s, percent if step else None, memory, threads))
        except psutil.NoSuchProcess:
            return readings, False
        except psutil.AccessDenied:
            raise DebuggerError(
                "denied", f"Pid {pid} may not be measured.", "Name a process of your own."
            ) from None
        return readings, True


class HostSampler(Sampler):
    def sample(self, pid: int, name: str, duration_s: float) -> tuple[Sample, str]:
        return sample_process(self.call.scope, pid, name, duration_s, self.call.tool_env)


HOST = TierTable(
    list_targets,
    abilities=(HostCrashReports, HostDebugAttacher, HostLauncher, HostMeter, HostSampler),
)
