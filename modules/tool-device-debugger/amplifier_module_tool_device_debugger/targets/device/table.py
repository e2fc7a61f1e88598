"""What a phone can do."""

from ..abilities.base import TierTable
from . import apps, listing, screen, setup

DEVICE = TierTable(
    listing.list_targets,
    abilities=(
        apps.DeviceContainers,
        apps.DeviceCrashReports,
        apps.DeviceDebugAttacher,
        screen.DeviceDisplay,
        apps.DeviceInstaller,
        apps.DeviceLauncher,
        setup.DeviceLocation,
        apps.DeviceLogAttacher,
        apps.DeviceMeter,
        setup.DevicePhoneSetup,
        screen.DeviceRunnerHost,
        screen.DeviceScreen,
        screen.DeviceSystemAudit,
        apps.DeviceUrlOpener,
    ),
)
