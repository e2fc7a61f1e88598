"""Requests through our proxy, against the same mitmproxy with nothing added."""

import http.client
import json
import os
import socket
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from harness import Figure, compare

from support.agent import Agent, eventually, python
from support.web import PROXY_PYTHON, web_server

COUNT, RUNS = 1000, 5
APP = "import os, pathlib; pathlib.Path('api').write_text(os.environ['API']); print('up'); input()"


def fetch(port):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    for n in range(COUNT):
        connection.request("GET", f"/items/{n}", headers={"Authorization": "Bearer abc123def456"})
        assert connection.getresponse().read()
    connection.close()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def figures(project):
    os.environ["DEVICE_DEBUGGER_PROXY_PYTHON"] = str(PROXY_PYTHON)
    agent = Agent(project)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        bare_port = free.getsockname()[1]
    with web_server() as server:
        argv = [PROXY_PYTHON.with_name("mitmdump"), "-q", "--set", f"confdir={project}/mitm"]
        argv += ["--mode", f"reverse:{server.url}@127.0.0.1:{bare_port}"]
        bare = subprocess.Popen(argv)
        try:
            network = {"upstream": server.url, "env": "API"}
            agent.ok("launch", **python(APP), network=network, ready="up")
            port = urlsplit(Path(project, "api").read_text()).port
            eventually(lambda: is_listening(bare_port))
            name = f"{COUNT:,} requests, against bare mitmdump"
            yield compare(name, lambda: fetch(port), lambda: fetch(bare_port), 1.3, runs=RUNS)
            rows = agent.ok("requests", limit=10**6, max_bytes=10**7)["requests"]
            lost = COUNT * RUNS - sum(row.get("status") == 200 for row in rows)
            yield Figure("requests lost", lost, 0, "")
            command = f"curl -s '127.0.0.1:{port}/items/[1-20]'"
            lines = agent.ok("run", command=command, settle_s=0, expect={"request": {}})
            yield Figure(
                "20 requests in a reply", len(json.dumps(lines["requests"])), 1200, "bytes"
            )
            listed = len(json.dumps(agent.ok("requests", limit=20)))
            yield Figure("20 requests from the requests operation", listed, 1200, "bytes")
        finally:
            bare.terminate()
            bare.wait()
            agent("terminate")
