"""What needs no running proxy: CFNetwork's lines, bad input, provisioning and redaction."""

import json
import sys

import pytest

from amplifier_module_tool_device_debugger.core.jobs.job import list_jobs
from amplifier_module_tool_device_debugger.core.store import Store
from amplifier_module_tool_device_debugger.tools.mitmproxy import script
from amplifier_module_tool_device_debugger.tools.mitmproxy.redaction import MessageRedactor
from amplifier_module_tool_device_debugger.tools.mitmproxy.supervisor import SCRIPT
from support.agent import ROOT, Agent, python, store_root
from support.simulator import BUNDLE_ID

TASK = "Task <5B59A1C0-11D2-4E6F-8A3B-0C9D7E5F1A24>"
TIMES = "transaction_duration_ms=84, response_status={}, connection=1, reused=1, cache_hit=false"
LINES = [
    f"{TASK}.<1> summary for task success {{{TIMES.format(201)}}}",
    f"{TASK}.<2> HTTP load failed, 0/0 bytes (error code: -1009 [1:50])",
    f"{TASK}.<2> summary for task failure {{{TIMES.format(-1)}}}",
    f"{TASK}.<2> finished with error [-1009] Error Domain=NSURLErrorDomain Code=-1009",
    f"{TASK}.<3> finished with error - code: -1202",
    f"{TASK}.<4> finished with error [-999] Error Domain=NSURLErrorDomain Code=-999",
]
APP = f"""
print("ready"); wait_for_file("tmp/url")
for line in {LINES!r}:
    os_log(line, subsystem="com.apple.CFNetwork", category="Default", sender="/System/CFNetwork")
os_log("done"); idle()
"""


def jobs():
    return [meta for _, meta in list_jobs(Store(store_root()))]


def test_cfnetworks_lines_give_statuses_and_errors_but_never_a_url(agent, simulator):
    simulator.launch(agent, APP)
    none = {"no_request": {"status": 500}}
    assert agent("run", expect=[none], settle_s=0)["verdict"] == "inconclusive"
    steps = [
        {"operation": "open_url", "url": "weather:", "settle_s": 0},
        {"operation": "wait", "match": "done"},
    ]
    by_url = [{"request": {"url": "/menu"}}, {"no_request": {"method": "POST"}}]
    reply = agent("run", steps=steps, expect=[{"request": {"status": 201}}, *by_url], settle_s=0)
    assert [check["status"] for check in reply["checks"]] == ["passed", *["inconclusive"] * 2]
    assert "network" in reply["error"]["hint"]
    assert [(issue["message"], issue["count"]) for issue in reply["issues"]] == [
        ("A request: failed: the device is offline (-1009)", 1),
        ("A request: failed: the server's certificate is not trusted (-1202)", 1),
    ]
    rows = agent.ok("requests")["requests"]
    assert len(rows) == 4 and rows[0] == {"id": rows[0]["id"], "status": 201, "duration_ms": 84}
    assert agent("run", expect=[none], settle_s=0)["verdict"] == "passed"
    agent.fails("unsupported", "requests", path="all.har")


def test_a_host_programs_requests_are_unknown_without_network(agent):
    reply = agent("verify", **python("print('hi')"), expect=[{"no_request": {}}, {"app_exit": 0}])
    assert reply["verdict"] == "inconclusive" and "network" in reply["error"]["hint"]
    assert [meta.kind for meta in jobs()] == ["capture"]


@pytest.mark.parametrize(
    ("network", "said"),
    [
        ({"stubs": [{}, {"url": "("}]}, "network.stubs[1].url"),
        ({"stubs": [{"status": 99}]}, "network.stubs[0].status"),
        ({"stubs": [{"stauts": 500}]}, "network.stubs[0].stauts"),
        ({"stubs": [{"drop": True, "body": "x"}]}, "network.stubs[0]: drop"),
        ({"stubs": [{"headers": {"A": "b\r\nC: d"}}]}, "network.stubs[0].headers"),
        ({"upstream": "http://127.0.0.1:1"}, "upstream and env go together"),
        ({"upstream": "localhost", "env": "API"}, "network.upstream"),
        ({"local": True}, "simulator"),
    ],
)
def test_a_bad_network_is_refused_before_the_launch(agent, network, said):
    assert said in agent.fails("invalid_input", "launch", **python(""), network=network)["summary"]
    assert jobs() == []


def har_with(response):
    entry = {"request": {"method": "GET", "url": "http://127.0.0.1/"}, "response": response}
    return json.dumps({"log": {"entries": [entry]}})


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"log":\n{', "line 2, column 2"),
        ("[]", "log.entries"),
        ('{"log": {"entries": []}}', "no HTTP request"),
        ('{"log": {"entries": [7]}}', "log.entries[0].request.method"),
        (har_with({"status": "fine"}), "log.entries[0].response.status"),
        (har_with({"status": 200, "headers": [1]}), "log.entries[0].response.headers[0]"),
        (har_with({"status": 200, "content": {"encoding": "base64", "text": "A"}}), "content.text"),
    ],
)
def test_a_bad_har_is_refused_before_the_launch(agent, project, text, said):
    (project / "api.har").write_text(text)
    reply = agent.fails("invalid_input", "launch", **python(""), network={"replay": "api.har"})
    assert said in reply["summary"] and jobs() == []


def test_a_simulator_trusts_nothing_without_approval(project, simulator, simulators):
    simulator.install()
    asked = []
    agent = Agent(project, ask_human=lambda question: asked.append(question) or False)
    app = {"target": simulator.udid, "bundle_id": BUNDLE_ID}
    assert "upstream" in agent.fails("unsupported", "launch", **app, network=True)["error"]["hint"]
    agent.fails("denied", "launch", **app, network={"local": True})
    agent.fails("denied", "launch", **app, network={"local": True, "confirm": True})
    assert len(asked) == 1 and simulators.calls("keychain") == [] and jobs() == []


def test_an_interpreter_without_mitmproxy_is_named_and_nothing_is_launched(agent, monkeypatch):
    monkeypatch.setenv("DEVICE_DEBUGGER_PROXY_PYTHON", sys.executable)
    reply = agent.fails("missing_tool", "launch", **python(""), network=True)
    assert "no mitmproxy" in reply["summary"] and script.VERSION in reply["summary"]
    assert [(meta.kind, meta.state) for meta in jobs()] == [("proxy", "ended")]
    (check,) = (each for each in agent.ok("doctor")["checks"] if each["name"] == "mitmproxy")
    assert (check["status"], check["detail"]) == ("warn", reply["summary"])


def test_the_tests_use_the_version_that_users_get():
    pin = f"mitmproxy=={script.VERSION}"
    assert f'"{pin}"' in SCRIPT.read_text()
    assert pin in (ROOT / "constraints-proxy.txt").read_text().split()


@pytest.mark.parametrize(
    "body",
    [
        '{"a": [{"credentials": {"id": "S3cr3t"}}]}',
        '{"next": "/cb?access_token=S3cr3t&page=2"}',
        '{"inner": "{\\"password\\": \\"S3cr3t\\"}"}',
        '{"list": [1, 2], "refreshToken": "S3cr3t and then it was cut',
        'data: {"api_key": "a\\"S3cr3t"}\n\n',
        "user%5Bpassword%5D=S3cr3t&page=2",
        '--x\r\nContent-Disposition: form-data; name="password"\r\n\r\nS3cr3t\r\n--x--',
        "<login><Password>S3cr3t</Password></login>",
        "see https://ada:S3cr3t@example.com/",
        '<wsse:Password Type="text">S3cr3t</wsse:Password>',
        "<token><![CDATA[S3cr3t]]></token>",
        '<user password="S3cr3t"/>',
        '<input name="csrf_token" type="hidden" value="S3cr3t">',
        '{"query": "mutation { login(password: \\"S3cr3t\\") { id } }"}',
        "{'password': 'S3cr3t'}",
        '[{"name": "password", "value": "S3cr3t"}]',
        "data=%7B%22password%22%3A%22S3cr3t%22%7D",
        "/go?next=%2Fcb%3Faccess_token%3DS3cr3t",
        "password=it's-S3cr3t&page=2",
        "/cb?code=S3cr3t0123456789abcdef",
    ],
)
def test_a_secret_is_redacted_in_each_kind_of_body(body):
    redacted = MessageRedactor().body(body)
    assert "S3cr3t" not in redacted and "<redacted>" in redacted


def test_a_token_sent_as_a_websocket_protocol_is_redacted():
    for value, stored in (("access_token, S3cr3t", "<redacted>"), ("graphql-ws", "graphql-ws")):
        assert MessageRedactor().headers([["Sec-WebSocket-Protocol", value]])[0][1] == stored


def test_ordinary_fields_stay_as_they_were_written():
    for body in ('{"author":"Ada",  "has_token":true}', "q=pins&code=US&keyword=a", "<b>x</b>"):
        assert MessageRedactor().body(body) == body
