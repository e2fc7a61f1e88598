import sys

import pytest

from support.xcode_project import git

APP = """\
import sys
from price import total
print("up", flush=True)
for line in sys.stdin:
    print("total", total(int(line)), flush=True)
"""
WRONG, RIGHT = "def total(n): return n + 1\n", "def total(n): return n * 2\n"


class Till:
    """A repository whose program adds one where it should double."""

    def __init__(self, top, within="."):
        self.top, self.folder = top, top / within
        self.write({"app.py": APP, "price.py": WRONG})
        git(top, "init", "-q", "-b", "main")
        self.commit()

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def fix(self):
        self.write({"price.py": RIGHT})

    def commit(self):
        git(self.top, "add", "-A")
        git(self.top, "commit", "-qm", "Change")

    def check(self, given=5, wanted=10, **more):
        return {
            "program": sys.executable,
            "args": ["-BS", "app.py"],
            "ready": "up",
            "steps": [{"operation": "send_input", "text": str(given), "match": "total"}],
            "expect": [{"log": f"total {wanted}$"}],
            "settle_s": 0,
        } | more

    def state(self):
        """Every file's bytes and times, git's own too."""
        files = (path for path in self.top.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_ctime_ns) for path in files}


@pytest.fixture
def till(project):
    return Till(project)


@pytest.fixture
def till_in_subfolder(project):
    return Till(project, "apps/till")
