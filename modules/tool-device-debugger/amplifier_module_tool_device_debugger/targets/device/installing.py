"""A phone's installed apps."""

from pathlib import Path

from ..abilities.installing import InstalledApp, Installer
from ..abilities.launching import App
from .choosing import apps_on


class DeviceInstaller(Installer):
    def apps(self) -> list[InstalledApp]:
        apps = apps_on(self.call, self.target)
        bundles = apps.installed()
        pids = apps.evident_pids(bundles)
        return [
            InstalledApp(
                bundle_id=bundle.bundle_id,
                name=bundle.name,
                is_system=bundle.kind != "User",
                version=bundle.version,
                build=bundle.build,
                pid=pids.get(bundle.bundle_id),
            )
            for bundle in bundles
        ]

    def install(self, app: App) -> None:
        assert app.path and app.bundle_id
        apps_on(self.call, self.target).install(Path(app.path), app.bundle_id)

    def uninstall(self, bundle_id: str) -> None:
        apps_on(self.call, self.target).uninstall(bundle_id)
