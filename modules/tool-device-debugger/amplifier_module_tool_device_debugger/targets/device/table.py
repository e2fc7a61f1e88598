"""What a phone can do."""

from ..abilities.base import TierTable
from .apps import (
    DeviceContainers,
    DeviceCrashReports,
    DeviceDebugAttacher,
    DeviceInstaller,
    DeviceLauncher,
    DeviceLogAttacher,
    DeviceMeter,
)
from .listing import list_targets
from .screen import DeviceDisplay, DeviceRunnerHost, DeviceScreen, DeviceSystemAudit
from .setup import DeviceLocation, DevicePhoneSetup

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
