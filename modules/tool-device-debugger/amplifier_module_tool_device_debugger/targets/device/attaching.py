"""Capturing what already runs on a phone. Only its own log shows that, so usbmux is needed."""

from .worker_launching import WorkerAttacher


class DeviceAttacher(WorkerAttacher):
    pass
