"""Real Swift programs, for the tests in tests/real_swift."""

import os
import shlex
import shutil
import subprocess


def run_tool(*argv, cwd=None):
    """Run a toolchain program, which must succeed. Returns what it printed."""
    done = subprocess.run(list(map(str, argv)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def compile_swift(folder, source, *flags, name="main"):
    """Write `source` to NAME.swift in the folder, and compile it for debugging."""
    file, program = folder / f"{name}.swift", folder / name
    file.write_text(source)
    run_tool("swiftc", "-g", "-Onone", "-module-name", "App", *flags, file, "-o", program)
    return program


def write_package(folder, targets, files, before="", name="Shop"):
    """Write a package. `targets`, and the arguments `before` them, are Swift."""
    manifest = (
        "// swift-tools-version:5.9\nimport PackageDescription\n"
        f'let package = Package(name: "{name}", {before} targets: [{targets}])\n'
    )
    for path, text in {"Package.swift": manifest, **files}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


def count_swift_runs(scratch, setenv):
    """Returns a function that says how often swift has started since it was last called."""
    wrapper, runs = scratch / "counted/swift", scratch / "runs"
    wrapper.parent.mkdir()
    real, tally = shlex.quote(shutil.which("swift")), shlex.quote(str(runs))
    wrapper.write_text(f'#!/bin/sh\necho >> {tally}\nexec {real} "$@"\n')
    wrapper.chmod(0o755)
    setenv("PATH", f"{wrapper.parent}{os.pathsep}{os.environ['PATH']}")

    def count():
        lines = runs.read_text().count("\n") if runs.exists() else 0
        runs.write_text("")
        return lines

    return count
