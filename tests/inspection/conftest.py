from support.screens import screen  # noqa: F401 (a fixture)
