"""What a simulator can do."""

from ..abilities.ability import TierTable
from ..host.measuring import HostMeter, HostSampler
from .app_events import SimulatorMemoryPressure, SimulatorNotifier, SimulatorUrlOpener
from .attaching import SimulatorLogAttacher
from .containers import SimulatorContainers
from .crash_reports import SimulatorCrashReports
from .debugging import SimulatorDebugAttacher
from .display import SimulatorDisplay
from .installing import SimulatorInstaller
from .launching import SimulatorLauncher
from .listing import list_targets
from .management import SimulatorManagement
from .recording import SimulatorVideoRecorder
from .runner_host import SimulatorRunnerHost
from .screen import SimulatorScreen
from .system_settings import SimulatorAppearance, SimulatorLocation, SimulatorStatusBar
from .user_data import (
    SimulatorKeychain,
    SimulatorMediaLibrary,
    SimulatorPasteboard,
    SimulatorPermissions,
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
