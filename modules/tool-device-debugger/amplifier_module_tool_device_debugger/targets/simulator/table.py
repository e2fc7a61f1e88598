"""What a simulator can do."""

from ..abilities.base import TierTable
from ..host.abilities import HostMeter, HostSampler
from . import apps, containers, listing, screen, system

SIMULATOR = TierTable(
    listing.list_targets,
    abilities=(
        system.SimulatorAppearance,
        containers.SimulatorContainers,
        apps.SimulatorCrashReports,
        apps.SimulatorDebugAttacher,
        screen.SimulatorDisplay,
        apps.SimulatorInstaller,
        system.SimulatorKeychain,
        apps.SimulatorLauncher,
        system.SimulatorLocation,
        apps.SimulatorLogAttacher,
        system.SimulatorManagement,
        system.SimulatorMediaLibrary,
        apps.SimulatorMemoryPressure,
        apps.SimulatorNotifier,
        system.SimulatorPasteboard,
        system.SimulatorPermissions,
        screen.SimulatorRunnerHost,
        screen.SimulatorScreen,
        system.SimulatorStatusBar,
        apps.SimulatorUrlOpener,
        screen.SimulatorVideoRecorder,
        # A simulator's apps are processes of the Mac, and are measured as such.
        HostMeter,
        HostSampler,
    ),
)
