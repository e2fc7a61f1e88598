from support.xcode_phone import xcode_phone  # noqa: F401 (a fixture)
