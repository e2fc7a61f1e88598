"""What a test needs from outside the project."""

import json
import os

import pytest

from support.agent import ROOT
from support.chosen_path import choose

CORPUS = ROOT.parent / "shared" / "corpus"


def need_program(*names):
    """The first of these that the machine has, which is then on the test's PATH too.

    Without one the test skips, except in CI, where it fails.
    """
    if found := next(filter(None, map(choose, names)), None):
        return found
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return None


def corpus_cases(folder, keep=lambda entry: True):
    """`(path, entry)` parameters for the real files in one folder of the corpus."""
    manifest = CORPUS / folder / "manifest.json"
    if not manifest.exists():
        reason = "the corpus of real tool output is not at ../shared/corpus"
        return [pytest.param(None, None, marks=pytest.mark.skip(reason=reason))]
    return [
        pytest.param(CORPUS / folder / entry["file"], entry, id=entry["file"])
        for entry in json.loads(manifest.read_text())
        if entry["file"] and keep(entry)
    ]
