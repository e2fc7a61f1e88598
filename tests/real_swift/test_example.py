"""The iOS example, as far as a Swift compiler without Apple's frameworks can check it."""

import subprocess

import pytest

from support.example_mac import BUG, EXAMPLE, FIX
from support.swift import compile_swift

SOURCES = EXAMPLE / "Weather"


def test_its_sources_parse():
    files = sorted(SOURCES.glob("*.swift"))
    done = subprocess.run(["swiftc", "-parse", *files], capture_output=True, text=True)
    assert (len(files), done.returncode, done.stderr) == (3, 0, "")


@pytest.mark.parametrize(("formula", "shown"), [(BUG, "Oslo: 52 F"), (FIX, "Oslo: 68 F")])
def test_the_bug_and_its_fix_give_what_the_tutorial_shows(project, formula, shown):
    source = (SOURCES / "City.swift").read_text().replace(BUG, formula)
    source += 'print(City(name: "Oslo", celsius: 20).caption(inFahrenheit: true))\n'
    program = compile_swift(project, source)
    assert subprocess.run([program], capture_output=True, text=True).stdout == f"{shown}\n"
