"""Recording what a release offers, and checking that today's code still offers it."""

from support.agent import ROOT

FOLDER = ROOT / "tests/compatibility/releases"


def recorded():
    """The folder of each recorded release."""
    return sorted(folder for folder in FOLDER.iterdir() if folder.is_dir())
