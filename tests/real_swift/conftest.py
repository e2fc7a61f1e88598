import os

import pytest

from support.chosen_path import choose
from support.needs import need_program


@pytest.fixture(scope="session", autouse=True)
def swift_toolchain(tmp_path_factory):
    """Every test here has swift and swiftc on its PATH."""
    need_program("swift")
    need_program("swiftc")
    for linker in ("ld.gold", "ld.lld", "ar"):
        choose(linker)
    # Each test has a new home, where the system's modules would be compiled again.
    os.environ["CLANG_MODULE_CACHE_PATH"] = str(tmp_path_factory.mktemp("modules"))
