"""A simulator's installed apps."""

from ...tools.simctl.apps import list_apps, read_bundle
from ...tools.simctl.processes import running_apps
from ...tools.simctl.runner import Simctl
from ..abilities.installing import InstalledApp, Installer
from ..abilities.launching import App
from .lookup import install_checked


class SimulatorInstaller(Installer):
    def apps(self) -> list[InstalledApp]:
        simctl = Simctl.of(self.call)
        pids = running_apps(simctl, self.target.id)
        return [
            InstalledApp(
                bundle_id=bundle.bundle_id,
                name=bundle.name,
                is_system=bundle.kind != "User",
                # listapps leaves the version out, but the bundle is on this disk.
                version=(read_bundle(bundle.path) or bundle).version,
                build=bundle.build,
                pid=pids.get(bundle.bundle_id),
                groups=sorted(bundle.groups),
            )
            for bundle in list_apps(simctl, self.target.id)
        ]

    def install(self, app: App) -> None:
        install_checked(self.call, self.target, app)

    def uninstall(self, bundle_id: str) -> None:
        Simctl.of(self.call).on("uninstall", self.target.id, bundle_id)
