"""What this machine can do."""

from ..abilities.ability import TierTable
from .crash_reports import HostCrashReports
from .debugging import HostDebugAttacher
from .launching import HostLauncher
from .listing import list_targets
from .measuring import HostMeter, HostSampler

HOST = TierTable(
    list_targets,
    abilities=(
        HostCrashReports,
        HostDebugAttacher,
        HostLauncher,
        HostMeter,
        HostSampler,
    ),
)
