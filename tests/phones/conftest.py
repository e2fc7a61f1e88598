import pytest


@pytest.fixture
def phone(usbmuxd, warm_worker):
    """iOS 16, ready for development."""
    return usbmuxd.add_phone()


@pytest.fixture
def cold_phone(usbmuxd, phone_library):
    """The same, with no worker yet."""
    return usbmuxd.add_phone()
