"""What a phone can do."""

from ..abilities.ability import TierTable
from .attaching import DeviceLogAttacher
from .containers import DeviceContainers
from .crash_reports import DeviceCrashReports
from .debugging import DeviceDebugAttacher
from .display import DeviceDisplay
from .installing import DeviceInstaller
from .launching import DeviceLauncher
from .listing import list_targets
from .measuring import DeviceMeter
from .phone_setup import DevicePhoneSetup
from .runner_host import DeviceRunnerHost
from .screen import DeviceScreen
from .system_audit import DeviceSystemAudit
from .system_settings import DeviceLocation

DEVICE = TierTable(
    list_targets,
    abilities=(
        DeviceContainers,
        DeviceCrashReports,
        DeviceDebugAttacher,
        DeviceDisplay,
        DeviceInstaller,
        DeviceLauncher,
        DeviceLocation,
        DeviceLogAttacher,
        DeviceMeter,
        DevicePhoneSetup,
        DeviceRunnerHost,
        DeviceScreen,
        DeviceSystemAudit,
    ),
)
