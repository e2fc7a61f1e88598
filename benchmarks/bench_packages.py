"""Launching a Swift package that has not changed. It needs swift: see scripts/with-swift."""

import os
import shutil

from harness import Figure, compare

from support.agent import Agent
from support.swift import count_swift_runs, write_package


def figures(project):
    if not shutil.which("swift"):
        return
    files = {"Sources/shop/main.swift": 'print("open"); _ = readLine()'}
    write_package(project / "shop", '.executableTarget(name: "shop")', files)
    agent, path = Agent(project / "shop"), os.environ["PATH"]
    try:
        runs = count_swift_runs(project, os.environ.__setitem__)
        agent.ok("launch", ready="open", timeout_s=300)
        assert runs()
        yield compare(
            "launching an unchanged package, against its program",
            lambda: agent.ok("launch", ready="open"),
            lambda: agent.ok("launch", program=".build/debug/shop", ready="open"),
            None,
        )
        yield Figure("swift processes meanwhile", runs(), 0, "runs")
    finally:
        os.environ["PATH"] = path
