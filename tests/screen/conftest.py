from support.screens import any_screen, screen  # noqa: F401 (fixtures)
