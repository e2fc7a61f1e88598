import pytest

from support.needs import need_program
from support.xcode_project import XcodeProject


@pytest.fixture
def xcode(project, stand_ins):
    need_program("git")
    return XcodeProject(project, stand_ins)
