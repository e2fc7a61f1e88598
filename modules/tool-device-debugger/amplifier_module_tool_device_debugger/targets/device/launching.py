"""Launching an app on a phone."""

from .worker_launching import WorkerLauncher


class DeviceLauncher(WorkerLauncher):
    pass
