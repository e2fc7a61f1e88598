"""codesign, ad hoc."""

from pathlib import Path

from support import standins


def main(argv):
    if argv[:-1] != ["--force", "--sign", "-"] or not Path(argv[-1], "Info.plist").is_file():
        standins.reject(["codesign", *argv])
    return 0
