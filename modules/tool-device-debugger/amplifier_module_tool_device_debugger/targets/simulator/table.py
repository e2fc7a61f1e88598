"""What a simulator can do."""

from ..abilities.base import TierTable
from ..host.abilities import HostMeter, HostSampler
from .apps import (
    SimulatorCrashReports,
    SimulatorDebugAttacher,
    SimulatorInstaller,
    SimulatorLauncher,
    SimulatorLogAttacher,
    SimulatorMemoryPressure,
    SimulatorNotifier,
    SimulatorUrlOpener,
)
from .containers import SimulatorContainers
from .listing import list_targets
from .screen import SimulatorDisplay, SimulatorRunnerHost, SimulatorScreen, SimulatorVideoRecorder
from .system import (
    SimulatorAppearance,
    SimulatorKeychain,
    SimulatorLocation,
    SimulatorManagement,
    SimulatorMediaLibrary,
    SimulatorPasteboard,
    SimulatorPermissions,
    SimulatorStatusBar,
)

SIMULATOR = TierTable(
    list_targets,
    abilities=(
        SimulatorAppearance,
        SimulatorContainers,
        SimulatorCrashReports,
        SimulatorDebugAttacher,
        SimulatorDisplay,
        SimulatorInstaller,
        SimulatorKeychain,
        SimulatorLauncher,
        SimulatorLocation,
        SimulatorLogAttacher,
        SimulatorManagement,
        SimulatorMediaLibrary,
        SimulatorMemoryPressure,
        SimulatorNotifier,
        SimulatorPasteboard,
        SimulatorPermissions,
        SimulatorRunnerHost,
        SimulatorScreen,
        SimulatorStatusBar,
        SimulatorUrlOpener,
        SimulatorVideoRecorder,
        # A simulator's apps are processes of the Mac, and are measured as such.
        HostMeter,
        HostSampler,
    ),
)
