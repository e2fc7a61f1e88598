"""An installed bundle as an app, on a simulator or a phone."""

from ..core.text import one_line
from ..tools.simctl.apps import Bundle
from .abilities.launching import App


def app_of(bundle: Bundle) -> App:
    both = bundle.version and bundle.build and f"{bundle.version} ({bundle.build})"
    version = both or bundle.version or bundle.build
    return App(
        name=one_line(bundle.executable or bundle.name, 60),
        key=bundle.bundle_id,
        path=str(bundle.path),
        bundle_id=bundle.bundle_id,
        build={"version": version} if version else {},
    )
