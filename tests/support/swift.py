"""Real Swift programs, for the tests in tests/real_swift."""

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
