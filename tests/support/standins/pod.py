"""pod. Like the real one it needs a UTF-8 locale, and writes both locks and the workspace."""

import os
import re
import sys
from pathlib import Path

from support import standins

WORKSPACE = """<?xml version="1.0" encoding="UTF-8"?>
<Workspace version="1.0">
  <FileRef location="group:{name}"/><FileRef location="group:Pods/Pods.xcodeproj"/>
</Workspace>
"""


def main(argv):
    if argv == ["--version"]:
        print("1.16.2")
        return 0
    if argv != ["install", "--no-repo-update"]:
        standins.reject(["pod", *argv])
    if "UTF-8" not in os.environ.get("LANG", ""):
        print("Unicode Normalization not appropriate for ASCII-8BIT", file=sys.stderr)
        return 1
    if not Path("Podfile").exists():
        print("[!] No `Podfile' found in the project directory.")
        return 1
    print("Analyzing dependencies")
    pods = re.findall(r"pod '(\w+)'(?:, :path => '(.+?)')?", Path("Podfile").read_text())
    if any(name == "NoSuchPod" for name, _ in pods):
        print("[!] Unable to find a specification for `NoSuchPod`")
        return 1
    _generate(pods)
    print("Pod installation complete!")
    return 0


def _generate(pods):
    lock = "PODS:\n" + "".join(f"  - {name} (1.0.0)\n" for name, _ in pods)
    if local := [(name, path) for name, path in pods if path]:
        lock += "\nEXTERNAL SOURCES:\n" + "".join(f'  {n}:\n    :path: "{p}"\n' for n, p in local)
    Path("Pods/Pods.xcodeproj").mkdir(parents=True, exist_ok=True)
    for name in ("Podfile.lock", "Pods/Manifest.lock"):
        Path(name).write_text(f"{lock}\nCOCOAPODS: 1.16.2\n")
    sources = [file.name for _, path in local for file in sorted(Path(path).rglob("*.swift"))]
    Path("Pods/Pods.xcodeproj/project.pbxproj").write_text("\n".join(["// Pods", *sources]))
    project = next(Path().glob("*.xcodeproj"))
    project.with_suffix(".xcworkspace").mkdir(exist_ok=True)
    contents = project.with_suffix(".xcworkspace") / "contents.xcworkspacedata"
    contents.write_text(WORKSPACE.format(name=project.name))
