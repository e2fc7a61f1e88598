"""Which route serves a phone's apps and files. Xcode's comes first: it spares a Mac the library."""

from ...core.call import Call
from ...tools.devicectl.files import XcodeFiles
from ...tools.phone_files import PhoneFiles
from ..target import Target
from .phone_apps import PhoneApps
from .routes import devicectl_for, has_route
from .worker import worker_for
from .worker_apps import WorkerApps
from .worker_files import WorkerFiles
from .xcode_apps import XcodeApps


def apps_on(call: Call, target: Target) -> PhoneApps:
    return (XcodeApps if has_route(target, "devicectl") else WorkerApps)(call, target)


def files_on(call: Call, target: Target, bundle_id: str | None = None) -> PhoneFiles:
    """An app's data container, or with no app the crash reports."""
    if has_route(target, "devicectl"):
        return XcodeFiles(devicectl_for(call, target), bundle_id)
    return WorkerFiles(worker_for(call, target), bundle_id)
