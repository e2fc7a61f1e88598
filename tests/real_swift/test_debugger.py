"""The debugger on real Swift: values, breakpoints by name, async frames, hangs and doctor."""

import re

import pytest

from support.swift import compile_swift, write_package

SOURCE = """\
import Dispatch
enum Phase { case idle, loaded([Int]), failed(String), moved(x: Int, y: Int) }
enum Trouble: Error { case soldOut(String), closed }
enum Lone: Error { case only(String) }
indirect enum Tree { case leaf(Int), node(Tree, Tree) }
protocol Shape {}
struct Point: Shape { var x = 1, y = 2 }
class Named { var name = "base" }
final class Owner: Named { var pet: Pet? = Pet(); weak var friend: Owner? }
final class Pet { var age = 0; var toy = Toy() }
actor Toy { var kind = "ball" }
struct Cart {
    var prices = ["tea": 3]
    func price(at index: Int) -> Int { index }
    func price(of item: String) -> Int { prices[item] ?? 0 }
    var count: Int { prices.count }
    private func audit(_ year: Int) -> Int { year }
    static func pick<T>(_ first: T, or second: T) -> T { first }
    func tour() -> [Int] {
        [price(at: 1), price(of: "tea"), count, audit(9), Cart.pick(1, or: 2)] + [7].map { $0 + 1 }
    }
}
func show(off: Bool?, nobody: Owner?, action: (Int) -> Int) {
    let zero: Int? = 0, none: Int? = nil, name: String? = "Ann", ratio = -0.5, empty = ""
    let long = "a string too long to be stored inline"
    let phase = Phase.failed("offline"), idle = Phase.idle, moved = Phase.moved(x: 0, y: 4)
    let maybe: Phase? = .loaded([1, 2]), tree = Tree.node(.leaf(1), .leaf(2))
    let good: Result<Int, Error> = .success(7)
    let bad: Result<Int, Trouble> = .failure(.soldOut("tea"))
    let numbers = [4, 5, 6], holes: [Int?] = [0, nil], prices = ["tea": 3], tags: Set = ["hot"]
    let pair = (1, label: "one"), spot: Point? = Point(), shape: Shape = Point(), owner = Owner()
    let lone = Lone.only("milk"), wordy = Lone.only(long + "!"), twice: Int?? = .some(nil)
    print("shown")
}
func fetch(id: Int) async -> Int {
    let label: String? = "item \\(id)"
    if CommandLine.arguments.contains("worker") { block() }
    await Task.yield()
    print(label!, "fetched")
    return id
}
func load(page: Int) async -> Int {
    await fetch(id: page + 1) + page
}
func block() {
    print("blocking")
    DispatchSemaphore(value: 0).wait()
}
if CommandLine.arguments.contains("main") { block() }
show(off: false, nobody: nil, action: { $0 * 2 })
print(Cart().tour())
print(await load(page: 6))
"""
VALUES = {
    "off": "false",
    "nobody": "nil",
    "zero": "0",
    "none": "nil",
    "name": '"Ann"',
    "ratio": "-0.5",
    "empty": '""',
    "long": '"a string too long to be stored inline"',
    "phase": 'failed("offline")',
    "idle": "idle",
    "moved": "moved(x=0, y=4)",
    "maybe": "loaded(2 values {1, 2})",
    "tree": "node(leaf(1), leaf(2))",
    "good": "success(7)",
    "bad": 'failure(soldOut("tea"))',
    "numbers": "3 values {4, 5, 6}",
    "holes": "2 values {0, nil}",
    "prices": '1 key/value pair {"tea": 3}',
    "tags": '1 value {"hot"}',
    "pair": '(1, label="one")',
    "spot": "{x=1, y=2}",
    "shape": "{x=1, y=2}",
    "owner": '@ -> {name="base", pet=@ -> {age=0, toy=@ -> {kind="ball"}}, friend=nil}',
}
# lldb shows the first two as a string's inner fields, and the third as nil.
BEYOND_LLDB = {
    "lone": 'Lone("milk")',
    "wordy": 'Lone("a string too long to be stored inline!")',
    "twice": "some(nil)",
}


def line_of(text):
    return SOURCE[: SOURCE.index(text)].count("\n") + 1


def values_in(reply):
    pairs = (re.fullmatch(r"\(.*?\) (\S+) = (.*)", row).groups() for row in reply["variables"])
    return {name: re.sub(r"0x[0-9a-f]+", "@", text) for name, text in pairs}


def leaves(text):
    """The strings, numbers and words of a value, without its addresses and its fields' names."""
    text = re.sub(r"\$defaultActor =( [0-9a-f]{2}\b)+", "", text)  # the runtime's own bytes
    text = re.sub(r"0x[0-9a-f]+|[\w.\[\]]+ ?=", "", text)
    return re.findall(r'"[^"]*"|-?\w[\w.]*', text)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    built = compile_swift(tmp_path_factory.mktemp("values"), SOURCE)
    built.with_suffix(".swift").unlink()
    return str(built)


@pytest.fixture
def stop_at(agent, project, program):
    (project / "main.swift").write_text(SOURCE)
    return lambda *places: agent.ok(
        "debug_start", program=program, control=True, breakpoints=list(places), duration_s=120
    )


def test_values_are_those_of_frame_variable(agent, stop_at):
    stop_at(f"main.swift:{line_of('shown')}")
    ours = values_in(agent.ok("debug_inspect", what="variables", depth=3, limit=50))
    assert re.fullmatch(rf"closure #1 .* at main.swift:{line_of('$0 * 2')}", ours["action"])
    for name in VALUES:
        theirs = agent.ok("debug_command", lldb_command=f"frame variable {name}")["output"]
        assert leaves(ours[name]) == leaves(theirs.partition(f") {name} = ")[2]), theirs
    assert ours == VALUES | BEYOND_LLDB | {"action": ours["action"]}

    def part(path, **more):
        return values_in(agent.ok("debug_inspect", variable=path, **more))[path]

    assert part("owner", depth=0) == "@"
    assert part("owner") == '@ -> {name="base", pet=@, friend=nil}'
    assert part("owner.pet?.toy.kind") == '"ball"' and part("numbers[2]") == "6"
    for absent in ("numbers[3]", "owner.friend.name"):
        assert agent("debug_inspect", variable=absent)["error"]["code"] == "not_found"


def test_a_breakpoint_takes_the_name_that_a_frame_shows(agent, stop_at):
    names = ["Cart.price(of:)", "Cart.count.getter", "Cart.audit(_:)", "Cart.pick(_:or:)"]
    names += ["closure #1 in Cart.tour()", "fetch(id:)"]
    stops = [stop_at(*names, "Cart.price(off:)")]
    assert "Breakpoint 7 matches no loaded code: Cart.price(off:)." in stops[0]["warnings"]
    for _ in names[1:]:
        stops.append(agent.ok("debug_step", action="continue", duration_s=60))
    shown = [stop["frames"][0]["symbol"] for stop in stops]
    assert [re.sub(r"static |<.*>", "", symbol) for symbol in shown] == names
    assert stops[3]["frames"][0]["args"].startswith("first=1, second=2")
    for spelling in (shown[3], "App.Cart.price(of:)", "price(of:)"):
        assert agent.ok("breakpoint", location=spelling)["breakpoints"][0]["places"] == 1
    # The async function's breakpoint is at its entry only, and not after each await.
    assert agent.ok("debug_step", action="continue", duration_s=60)["exit_code"] == 0


def test_an_async_frame_has_its_values_and_its_caller(agent, stop_at):
    brief = stop_at(f"main.swift:{line_of('fetched')}")
    assert values_in(brief) == {"id": "7", "label": '"item 7"'}
    assert values_in(agent.ok("debug_inspect", variable="id")) == {"id": "7"}
    assert "load(page:)" in f"{brief['frames']} {brief.get('more_frames')}"


@pytest.mark.parametrize("thread", ["main", "worker"])
def test_hangs_names_the_apps_frame(agent, project, program, thread):
    (project / "main.swift").write_text(SOURCE)
    agent.ok("launch", program=program, args=[thread], ready="blocking")
    reply = agent.ok("hangs", duration_s=1)
    assert "block()" in reply["summary"] and reply["source"]["line"] == line_of(".wait()")
    if thread == "main":
        sample = reply["sample"]
        (own,) = (f for f in sample["frames"] if f["index"] == sample["first_app_frame"])
        assert "block()" in own["symbol"]


def test_doctor_finds_an_lldb_that_reads_swift(agent, project):
    (project / "main.swift").write_text(SOURCE)
    (check,) = (each for each in agent("doctor")["checks"] if each["name"] == "debugger")
    assert check["status"] == "ok" and "cannot" not in check["detail"]


CART = """\
public struct Cart {
    var prices = ["tea": 3]
    public init() {}
    public func price(of item: String) -> Int {
        let found = prices[item]
        return found!
    }
}
"""


def test_from_a_crash_to_its_values_to_a_fix_that_passes(agent, project):
    cart = "Sources/Kit/Cart.swift"
    main = 'import Kit\nprint("total", Cart().price(of: "tea") + Cart().price(of: "milk"))\n'
    targets = '.target(name: "Kit"), .executableTarget(name: "Shop", dependencies: ["Kit"])'
    write_package(project, targets, {cart: CART, "Sources/Shop/main.swift": main})

    crashed = agent("verify", expect=[{"log": "total 3"}, {"app_exit": 0}], timeout_s=300)
    assert crashed["verdict"] == "failed" and "found nil" in crashed["crash"]["message"]
    assert (crashed["crash"]["source"]["file"], crashed["crash"]["source"]["line"]) == (cart, 6)

    held = agent("restart", debug=True, timeout_s=300)
    assert held["verdict"] == "failed" and held["crash"]["source"]["line"] == 6
    assert values_in(held["crash"]) == {
        "item": '"milk"',
        "self": '{prices=1 key/value pair {"tea": 3}}',
        "found": "nil",
    }
    assert values_in(agent.ok("debug_inspect", variable="prices"))["prices"].endswith('"tea": 3}')

    (project / cart).write_text(CART.replace("found!", "found ?? 0"))
    assert agent.ok("restart", timeout_s=300)["verdict"] == "passed"
