# /// script
# requires-python = ">=3.11,<3.14"
# dependencies = ["mitmproxy==11.0.2", "google-re2>=1.1,<2"]
# ///
"""The proxy. It reads its plan from stdin, reports on stdout, and ends when its stdin does.

This file and `worker/` run in mitmproxy's environment and import nothing else of ours.
With `--check` it only checks that environment.
"""

import importlib
import importlib.metadata
import sys
from pathlib import Path

# The last release that runs on Python 3.11. Its dependencies have no wheels for 3.14.
VERSION = "11.0.2"
NEEDS = f"mitmproxy=={VERSION} and google-re2, on Python 3.11 to 3.13"
WRONG_LIBRARY_EXIT = 78


def _version_of(name: str) -> str | None:
    try:
        return importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        return None


def main() -> None:
    version = _version_of("mitmproxy")
    if version != VERSION or not _version_of("google-re2"):
        found = f"mitmproxy {version}" if version else "no mitmproxy"
        found += " but no google-re2" if version == VERSION else ""
        print(f"{sys.executable} is Python {sys.version.split()[0]} with {found}", file=sys.stderr)
        sys.exit(WRONG_LIBRARY_EXIT)
    if sys.argv[1:] != ["--check"]:
        sys.path.append(str(Path(__file__).parent))
        importlib.import_module("worker.server").main()


if __name__ == "__main__":
    main()
