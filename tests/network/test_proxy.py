"""Real clients through the real mitmproxy, to servers on loopback."""

import json
import re
import signal
import sys
from pathlib import Path

import psutil
import pytest

from amplifier_module_tool_device_debugger.core.jobs.job import list_jobs
from amplifier_module_tool_device_debugger.core.store import Store
from support.agent import eventually, python, store_root, texts
from support.needs import need_program
from support.screens import APP, Screen, install_axe, widget
from support.web import ISSUED_TOKEN, PROXY_PYTHON, web_server
from support.xcode_project import git

pytestmark = pytest.mark.usefixtures("mitmproxy")

# Each line of input is a Python expression, so that one launch serves many checks.
CLIENT = """
import os, ssl, sys, urllib.request as web
def get(path, data=None, timeout=30, opener=web.build_opener(), **headers):
    url = (os.environ.get("API") or sys.argv[1]) + path
    try:
        answer = opener.open(web.Request(url, data and data.encode(), headers), timeout=timeout)
    except web.HTTPError as error:
        answer = error
    except OSError as error:
        return type(getattr(error, "reason", error)).__name__
    body = answer.read()
    return answer.status, len(body) if "private" in path or "login" in path else body[:60]
def sign_in(secret):
    secret = secret[::-1]
    body = '{"user": "ada", "password": "a%s"}' % secret
    get("/login?page=2&api_key=b" + secret, body, Cookie="theme=c" + secret)
    get("/login", "user=ada&password=d" + secret)
    return get("/private", Authorization="Bearer e" + secret)
direct = web.build_opener(web.ProxyHandler({}))
pinned = web.build_opener(web.HTTPSHandler(context=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)))
print("ready")
for line in sys.stdin:
    print("got", eval(line))
"""


def client(server, network, **more):
    launch = python(CLIENT)
    launch["args"].append(server.url)
    trust = {"SSL_CERT_FILE": server.certificate} if server.url.startswith("https") else {}
    return launch | {"network": network, "env": trust, "ready": "ready"} | more


def typed(code):
    return {"operation": "send_input", "text": code, "match": "got"}


def judged(agent, code, *expect):
    return agent("run", steps=[typed(code)], expect=list(expect), settle_s=0)


def statuses(reply):
    return [check["status"] for check in reply["checks"]]


def proxies():
    return [meta for _, meta in list_jobs(Store(store_root())) if meta.kind == "proxy"]


def test_requests_over_tls_are_asserted_listed_and_kept_without_secrets(agent, tls_server, project):
    agent.ok("launch", **client(tls_server, True))
    blind = judged(
        agent,
        "get('/round', opener=direct)",
        {"no_request": {"url": "/round"}},
        {"request": {"url": "/round"}},
        {"request": {}, "count": 0},
    )
    assert tls_server.paths == ["/round"] and statuses(blind) == ["inconclusive"] * 3
    assert "go round" in blind["summary"]

    order = {"method": "post", "url": "/orders$", "status": 200, "body": "tea"}
    code = "get('/orders', 'item=tea'), get('/menu'), get('/menu')"
    counted = {"request": {"url": "/menu"}, "count": 2}
    seen = judged(agent, code, {"request": order}, counted, {"no_request": {"url": "/ads"}})
    assert seen["verdict"] == "passed", seen
    assert seen["requests"][0].startswith(f"#1 POST {tls_server.url}/orders 200 ")
    assert seen["requests"][1].startswith("#2 GET /menu 200 ")

    code = "get('/menu'), get('/broken'), get('/order/7')"
    wrong = judged(agent, code, {"request": {"url": "/orders"}}, counted, {"no_request": {}})
    assert statuses(wrong) == ["failed"] * 3, "an earlier window's requests must not count"
    assert "/order/7" in wrong["checks"][0]["requests"][0]
    assert [issue["message"] for issue in wrong["issues"]] == [f"GET {tls_server.url}/broken 503"]

    secret = "Zx81Qw77Pk"
    hidden = judged(agent, f"sign_in({secret[::-1]!r})", {"no_request": {"body": "Zx81"}})
    assert hidden["verdict"] == "inconclusive" and "redacted" in hidden["summary"]
    login = agent.ok("requests", id=7)
    assert login["requests"][0]["url"].endswith("/login?page=2&api_key=<redacted>")
    assert json.loads(login["request_body"]) == {"user": "ada", "password": "<redacted>"}
    assert "Cookie: <redacted>" in login["request_headers"]
    agent.ok("requests", path="api.har")
    for file in [
        *filter(Path.is_file, store_root().rglob("*")),
        project / "api.har",
    ]:
        assert secret.encode() not in file.read_bytes(), file
        assert ISSUED_TOKEN.encode() not in file.read_bytes(), file

    sent = agent.ok("send_input", text="get('/gzip'), get('/image'), get('/large')", match="got")
    assert len(sent["requests"]) == 3
    gzipped, image, large = (agent.ok("requests", id=n) for n in (10, 11, 12))
    assert gzipped["response_body"] == "café"
    assert image["response_body"] == "[binary: 10 bytes of image/png]"
    assert "first 256 KB" in large["response_body"] and large["details"]
    page = agent.ok("requests", grep="menu", since=2, limit=1)
    assert ([row["id"] for row in page["requests"]], page["cursor"], page["more"]) == ([3], 3, True)
    (project / "notes.txt").write_text("mine")
    agent.fails("invalid_input", "requests", path="notes.txt")
    agent.fails("not_found", "requests", id=99)

    many = judged(agent, "[get(f'/items/{n}') for n in range(20)][0]", {"request": {}, "count": 20})
    assert many["ok"] and len(many["requests"]) == 20 and len(json.dumps(many["requests"])) <= 1200

    code = "get('/find?q=red+shoes&token=' + 'abc' * 3), get('/join', 'to=ada%40example.com')"
    code += r""", get('/city', '"Z\\u00fcrich"', **{'Content-Type': 'application/json'})"""
    matches = [{"url": "red shoes"}, {"body": "ada@example"}, {"body": "Zürich"}]
    matches += [{"url": url} for url in (r"/find\?.*abc", "/find.*abc", "/ads|abc", "/(ads|x)/.*")]
    encoded = judged(agent, code, *({"no_request": match} for match in matches))
    assert statuses(encoded) == ["failed"] * 3 + ["inconclusive"] * 3 + ["passed"]

    whole = {"log": "got .200, b'hi'"}, {"request": {"url": "/hinted", "status": 200}, "count": 1}
    assert judged(agent, "get('/hinted')", *whole)["verdict"] == "passed"

    refused = judged(agent, "get('/ads', opener=pinned)", {"no_request": {"url": "/ads"}})
    assert refused["verdict"] == "inconclusive" and "TLS handshake" in refused["summary"]

    (proxy,) = proxies()
    listening = psutil.Process(proxy.children[0].process.pid).net_connections()
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
    agent.ok("terminate")
    eventually(lambda: not proxy.supervisor.is_alive())
    assert not proxy.children[0].process.is_alive()
    assert len(agent.ok("requests")["requests"]) == 36


def test_stubs_answer_first_and_are_marked_in_a_flow_and_its_report(agent, server, project):
    stubs = [
        {"method": "GET", "url": "/menu", "status": 500, "body": {"error": "down"}},
        {"url": "/menu", "status": 201},
        {"url": "/slow", "delay_s": 600},
        {"url": "/cut", "drop": True},
        {"url": "/never"},
    ]
    calls = ["get('/menu')", "get('/slow', timeout=1)", "get('/cut')", "get('/real')"]
    flow = {
        "launch": client(server, {"upstream": server.url, "env": "API", "stubs": stubs}),
        "steps": [{"send_input": {"text": call, "match": "got"}} for call in calls],
        "expect": [
            {"request": {"url": "/menu", "status": 500}},
            *({"log": f"got .*{said}"} for said in ("500.*down", "Timeout", "RemoteDisconnected")),
        ],
    }
    (project / "down.flow.yaml").write_text(json.dumps(flow))
    reply = agent.ok("run_flow", path="down.flow.yaml")
    assert server.paths == ["/real"]
    assert "stubs were used (3 requests stubbed)" in reply["summary"]
    assert [line.endswith("(stubbed)") for line in reply["requests"]] == [True] * 3 + [False]
    assert [warning[:15] for warning in reply["warnings"]] == ["Stub 2 (/menu) ", "Stub 5 (/never)"]
    assert [row.get("stubbed") for row in agent.ok("requests")["requests"]] == [True] * 3 + [None]
    report = Path(agent.ok("report")["markdown_path"]).read_text()
    steps = re.split(r"get\('/(?:menu|slow)'", report)
    assert "/menu 500" in steps[1] and "(stubbed)" in steps[1] and "/slow" not in steps[1]


def test_curl_is_recorded_and_replayed_with_the_server_gone(agent, tmp_path):
    need_program("openssl")
    with web_server(tmp_path) as server:
        urls = [f"{server.url}/menu?b=1&token=first", f"{server.url}/menu?b=2"]
        curl = {"program": need_program("curl"), "args": ["-sSw", "\\n", *urls]}
        env = {"CURL_CA_BUNDLE": server.certificate}
        expect = [{"request": {"url": "/menu", "status": 200}, "count": 2}, {"app_exit": 0}]
        agent.configure(settle_s=30)
        live = agent.ok("verify", **curl, env=env, network=True, expect=expect)
        agent.ok("requests", path="menu.har")
    curl["args"][2] = f"{server.url}/menu?token=second&b=1"
    replayed = agent.ok("verify", **curl, network={"replay": "menu.har"}, expect=expect)
    assert texts(replayed) == texts(live) and "replay was used (2 requests" in replayed["summary"]


def test_a_browsers_har_replays_and_a_miss_is_not_forwarded(agent, server, project):
    def entry(path, status, **content):
        headers = [{"name": ":status", "value": "200"}, {"name": "content-encoding", "value": "br"}]
        response = {"status": status, "headers": headers, "content": content}
        return {"request": {"method": "GET", "url": server.url + path}, "response": response}

    entries = [
        {"request": {"method": "GET", "url": "data:image/png;base64,AAAA"}, "response": {}},
        entry("/job", 202, text="busy"),
        entry("/job", 200, text="ZG9uZQ==", encoding="base64"),
        entry("/bare", 200, size=90),
    ]
    har = json.dumps({"log": {"entries": entries}}, indent=1).replace("\n", "\r\n")
    (project / "site.har").write_text(har, encoding="utf-8-sig")
    agent.ok("launch", **client(server, {"replay": "site.har"}))
    in_order = {"log": "202, b'busy'.*200, b'done'.*200, b'done'"}
    assert judged(agent, "[get('/job') for _ in 'abc']", in_order)["ok"]
    missed = judged(agent, "get('/other'), get('/bare')", {"log": "got"})
    assert missed["verdict"] == "failed" and "not in the HAR" in missed["summary"]
    assert "replay was used" in missed["summary"]
    assert "lacks its body" in missed["issues"][1]["message"] and server.paths == []


NODE = """
(async () => {
  const api = process.env.API, reader = (await fetch(api + "/events")).body.getReader();
  const next = async () => Buffer.from((await reader.read()).value).toString().trim();
  const first = await next();
  await fetch(api + "/go");
  console.log("streamed", first, await next());
  const headers = {Connection: "Upgrade", Upgrade: "websocket", "Sec-WebSocket-Version": 13,
                   "Sec-WebSocket-Key": Buffer.alloc(16).toString("base64")};
  require("http").get(api + "/socket", {headers}).on("upgrade", (_, socket) => {
    socket.once("data", frame => console.log("echoed", frame.subarray(2, 4).toString()));
    socket.write(Buffer.from([0x81, 0x82, 0, 0, 0, 0, 104, 105]));
  });
  setInterval(() => {}, 1000);
})();
"""


def test_node_gets_a_stream_and_a_websocket_unbroken_from_a_tls_upstream(agent, tls_server):
    agent.configure(settle_s=30)
    agent.ok(
        "verify",
        program=need_program("node"),
        args=["-e", NODE],
        env={"NODE_EXTRA_CA_CERTS": tls_server.certificate},
        network={"upstream": tls_server.url, "env": "API"},
        expect=[{"log": "streamed one two"}, {"log": "echoed HI"}, {"request": {"status": 101}}],
    )


@pytest.mark.parametrize("victim", ["mitmproxy", "supervisor"])
def test_offline_forwards_nothing_and_a_dead_proxy_is_a_gap(agent, server, victim):
    agent.ok("launch", **client(server, {"offline": True}))
    offline = judged(agent, "get('/menu')", {"log": "RemoteDisconnected"}, {"no_issues": True})
    assert offline["ok"] and "offline was used" in offline["summary"] and server.paths == []
    (proxy,) = proxies()
    processes = {"mitmproxy": proxy.children[0].process, "supervisor": proxy.supervisor}
    processes[victim].send(signal.SIGKILL)
    eventually(lambda: not any(each.is_alive() for each in processes.values()))
    after = judged(agent, "get('/ads')", {"no_request": {"url": "/ads"}})
    assert after["verdict"] == "inconclusive" and "the proxy died" in after["summary"]
    if victim == "mitmproxy":
        assert agent.ok("logs", grep="gap: the proxy died")["lines"]


def test_a_tap_in_a_simulator_app_lists_the_request_that_it_caused(
    agent, simulator, stand_ins, server
):
    install_axe(stand_ins)
    screen = Screen(agent, simulator, "axe")
    screen.show(widget("button", "Sync", on_tap={"say": "syncing"}))
    code = f"""
import builtins, urllib.request
def print(text, **options):
    urllib.request.urlopen(os.environ["API"] + "/" + text.strip()).read()
    builtins.print(text, **options)
{APP}"""
    network = {"upstream": f"{server.url}/v1", "env": "API"}
    assert simulator.launch(agent, code, network=network)["ok"]
    (line,) = screen.ok("tap", selector="Sync", settle_s=1)["requests"]
    assert line.startswith(f"#2 GET {server.url}/v1/syncing ")


def test_a_proxy_that_starts_too_late_ends_by_itself(agent, tmp_path, monkeypatch):
    slow = tmp_path / "slow-python"
    wait = f"until [ -e '{tmp_path}/go' ]; do sleep 0.05; done"
    slow.write_text(f"#!/bin/sh\n{wait}\nexec '{PROXY_PYTHON}' \"$@\"\n")
    slow.chmod(0o755)
    monkeypatch.setenv("DEVICE_DEBUGGER_PROXY_PYTHON", str(slow))
    agent.fails("timeout", "launch", **python(""), network=True, timeout_s=2)
    (tmp_path / "go").touch()
    eventually(lambda: all(proxy.state == "ended" for proxy in proxies()))


def test_prove_gives_both_sides_the_same_har_and_says_that_it_did(agent, server, project):
    def record(path):
        request = {"method": "GET", "url": server.url + path}
        entries = [{"request": request, "response": {"status": 200}}]
        (project / "api.har").write_text(json.dumps({"log": {"entries": entries}}))

    need_program("git")
    app = f"import urllib.request; urllib.request.urlopen('{server.url}/menu')\n"
    (project / "app.py").write_text(app)
    record("/outdated")
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        git(project, *words)
    (project / "app.py").write_text(app + "# This changes nothing.\n")
    record("/menu")
    launch = {"program": sys.executable, "args": ["app.py"], "network": {"replay": "api.har"}}
    reply = agent("prove", **launch, expect=[{"request": {"status": 200}}, {"app_exit": 0}])
    assert reply["proof"] == "not_discriminating" and "stubs were used" in reply["summary"], reply
