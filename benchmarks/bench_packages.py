"""Launching a Swift package, and its crash's reply. It needs swift: see scripts/with-swift."""

import json
import os
import shutil

from harness import Figure, compare

from support.agent import Agent
from support.swift import count_swift_runs, write_package

SHOP = """\
enum CartError: Error { case outOfStock(item: String) }
func reserve(_ item: String) throws { throw CartError.outOfStock(item: item) }
func checkOut(_ fault: String, prices: [String: Int]) {
    if fault == "nil" { print(prices["milk"]!) }
    if fault == "index" { print(Array(prices.values)[5]) }
    if fault == "try" { try! reserve("tea") }
    if fault == "cast" { print((prices as Any) as! [Int]) }
    if fault == "overflow" { print(Int.max + prices.count) }
}
print("open")
checkOut(CommandLine.arguments.last!, prices: ["tea": 3])
_ = readLine()
"""


def figures(project):
    if not shutil.which("swift"):
        return
    files = {"Sources/shop/main.swift": SHOP}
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
        faults = ("nil", "index", "try", "cast", "overflow")
        replies = [agent("verify", goal="The cart checks out", args=[each]) for each in faults]
        assert all(reply["crash"]["source"] for reply in replies)
        largest = max(len(json.dumps(reply)) for reply in replies)
        yield Figure("largest reply to a Swift crash", largest, 1400, "bytes")
    finally:
        os.environ["PATH"] = path
