import pytest


@pytest.fixture
def phone(usbmuxd, phone_library):
    """iOS 16, ready for development."""
    return usbmuxd.add_phone()
