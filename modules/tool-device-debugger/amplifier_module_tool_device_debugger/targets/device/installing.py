"""A phone's installed apps."""

from .worker_installing import WorkerInstaller


class DeviceInstaller(WorkerInstaller):
    pass
