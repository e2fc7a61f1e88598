"""coverage=true on a Swift package, with the real swift and its own llvm-cov."""

from support.swift import write_package
from support.xcode_project import git

CART = """struct Cart {
    var prices: [Int] = []
    var total: Int {
        return prices.reduce(0, +) - 1
    }
    func labels() -> [String] {
        return prices.filter { $0 > 100 }.map { "dear \\($0)" }
    }
    func refund() -> Int { 0 }
}
"""
MAIN = """import Tax
let cart = Cart(prices: [3, 4])
print("total \\(cart.total + Int(tax()))", cart.labels())
struct Receipt { let lines: Int }
_ = readLine()
"""
CHECK = {"ready": "total", "expect": [{"log": "total 8"}], "coverage": True, "timeout_s": 600}


def write_shop(project):
    targets = '.target(name: "Tax"), .executableTarget(name: "shop", dependencies: ["Tax"])'
    files = {
        ".gitignore": ".build\n",
        "Sources/shop/main.swift": MAIN,
        "Sources/shop/Cart.swift": CART,
        "Sources/Tax/include/tax.h": "int tax(void);\n",
        "Sources/Tax/tax.c": "int tax(void) { return 0; }\n",
    }
    write_package(project, targets, files)
    for words in (["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-q", "-m", "Start"]):
        git(project, *words)


def test_a_proof_counts_changed_swift_and_c_in_a_build_of_their_own(agent, project):
    write_shop(project)
    fixed = CART.replace(" - 1", "").replace("dear", "costly").replace("{ 0 }", "{ 1 }")
    (project / "Sources/shop/Cart.swift").write_text(fixed)
    (project / "Sources/Tax/tax.c").write_text("int tax(void) { return 1; }\n")
    (project / "Sources/shop/main.swift").write_text(MAIN.replace("lines: Int", "lines: UInt"))
    reply = agent.ok("prove", **CHECK)
    assert (reply["proof"], reply["before"]["lines"]) == ("proved", [[1, "total 6 []"]])
    code = reply["changed_code"]
    assert [each["function"] for each in code["ran"]] == ["tax", "Cart.total.getter"]
    assert [(each["function"], each["line"]) for each in code["not_run"]] == [
        ("closure #2 in Cart.labels()", 7),
        ("Cart.refund()", 9),
    ]
    unmeasured = {"file": "Sources/shop/main.swift", "reason": "line 4: in no compiled function"}
    assert code["not_measured"] == [unmeasured]
    assert not (project / ".build/debug").exists()
    assert not list(project.glob("*.profraw"))
