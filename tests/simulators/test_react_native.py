"""React Native without Node: its errors in the log, whose Metro is up, rebuilds and doctor."""

import http.server
import json
import threading
from urllib.parse import quote

import pytest

from amplifier_module_tool_device_debugger.build.react_native import served_scripts
from amplifier_module_tool_device_debugger.tools.console.reader import reports_in
from support.agent import eventually, is_alive
from support.needs import need_program
from support.simulator import make_app
from support.xcode_project import XcodeProject

ERROR = "[error] [com.facebook.react.log:javascript] "
INFO = "[info] [com.facebook.react.log:javascript] "
XCODE = "2026-03-02 10:15:00.706141+0100 Weather[77:486030] [javascript] "
LOCATED = "\n\nThis error is located at:\n    at Row (http://localhost:8081/index.bundle//&a=b:9:4)"
THROWN = "TypeError: no city"


class Status(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.path == "/status" else 404)
        if self.server.root:
            self.send_header("X-React-Native-Project-Root", quote(str(self.server.root)))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def metro(project):
    with http.server.HTTPServer(("127.0.0.1", 0), Status) as server:
        server.root, server.body = project, b"packager-status:running"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        set_up(project, metro_port=server.server_port)
        yield server
        server.shutdown()


def set_up(project, needs=("react-native",), **settings):
    manifest = json.dumps({"dependencies": dict.fromkeys(needs, "*")}, indent=1)
    (project / "package.json").write_text(manifest, encoding="utf-8-sig", newline="\r\n")
    (project / ".device-debugger.json").write_text(json.dumps(settings))


@pytest.mark.parametrize(
    "text",
    [
        f"{ERROR}[{THROWN}]",
        f"{ERROR}{{ [{THROWN}] componentStack: '\\n at Row', isComponentError: true }}",
        f"{ERROR}{THROWN}, js engine: hermes",
        f"{ERROR}{THROWN}{LOCATED}, js engine: hermes",
        f"{INFO}Warning: {THROWN}{LOCATED}",
        f"{XCODE}{THROWN}",
        f" ERROR  {THROWN}, js engine: hermes",
    ],
)
def test_each_versions_way_of_logging_an_exception_is_one_fault(text):
    (report,) = reports_in(text.split("\n"))
    assert (report.kind, report.severity.name) == ("javascript_exception", "FAULT")
    assert report.message == THROWN


@pytest.mark.parametrize(
    "row",
    [
        f"{INFO}[{THROWN}]",
        f"{ERROR}Could not save the city",
        f"{ERROR}'Saving failed:', [{THROWN}]",
        f"{INFO}typed: {ERROR}{THROWN}",
        f"{XCODE}Error: will retry",
        f"[error] [com.example.weather:net] {THROWN}",
        f"ERROR  {THROWN}",
    ],
)
def test_an_apps_own_logging_is_no_exception(row):
    assert reports_in([row]) == []


def test_a_red_screen_fails_and_only_native_edits_rebuild(
    agent, project, stand_ins, simulator, metro
):
    code = (
        f"os_log('[{THROWN}]', 'Error', 'com.facebook.react.log', 'javascript')\n"
        "os_log(f'ready {sys.argv[1:]}'); idle()"
    )
    repo = XcodeProject(project, stand_ins, code, within="ios")
    reply = agent("verify", goal="It opens", ready="ready", expect=[{"log": "ready"}], settle_s=0)
    assert reply["verdict"] == "failed" and THROWN in reply["summary"]
    assert f"'-RCT_jsLocation', 'localhost:{metro.server_port}'" in json.dumps(reply)

    repo.write("../src/App.tsx", "edited")
    repo.commit()
    assert not agent.ok("changes")["needs_build"]
    for_the_build = ["app.config.js", "app.json", "ios/page.js", "specs/NativeGauge.ts"]
    for name in for_the_build:
        repo.write(f"../{name}", "edited")
    assert sorted(agent.ok("changes")["files"]) == for_the_build


def test_only_this_checkouts_metro_will_do(agent, project, tmp_path, simulator, metro):
    app = make_app(project / "ios/build")
    metro.root = tmp_path
    assert str(tmp_path) in agent.fails("mismatch", "launch", app_path=str(app))["summary"]
    metro.root = None
    assert "does not say" in agent.fails("mismatch", "launch", app_path=str(app))["summary"]
    metro.body = b"<html>"
    agent.fails("busy", "launch", app_path=str(app))
    (app / "main.jsbundle").write_text("")  # as in a Release build
    assert "metro_port" not in agent.ok("launch", app_path=str(app), ready="ready")["app"]


def test_an_app_that_holds_its_scripts_is_rebuilt_for_them(project):
    set_up(project)
    container, app = project / "ios/Weather.xcodeproj", make_app(project / "built")
    assert served_scripts(container, app, project, ["App.tsx"]) == {"App.tsx"}
    (app / "main.jsbundle").write_text("")
    assert served_scripts(container, app, project, ["App.tsx"]) == set()


def test_what_metro_started_ends_when_its_first_process_dies(agent, project, simulator, metro):
    need_program("node")
    metro.shutdown()
    metro.server_close()
    program = project / "node_modules/.bin/react-native"
    program.parent.mkdir(parents=True)
    program.write_text("#!/bin/sh\n(trap '' HUP; exec sleep 60) &\necho $! > pid\n")
    program.chmod(0o755)
    agent.fails("tool_failed", "launch", app_path=str(make_app(project / "ios/build")))
    child = int((project / "pid").read_text())
    eventually(lambda: not is_alive(child))


def test_what_keeps_metro_from_starting_is_named(agent, project, simulator, metro):
    metro.shutdown()
    metro.server_close()
    app = str(make_app(project / "ios/build"))
    (project / "yarn.lock").write_text("")
    assert "yarn install" in agent.fails("not_ready", "launch", app_path=app)["error"]["hint"]
    set_up(project, ("expo", "react-native"), metro_port=metro.server_port, allow_shell=False)
    assert "npx expo start" in agent.fails("not_ready", "launch", app_path=app)["error"]["hint"]

    checks = {check["name"]: check for check in agent.ok("doctor")["checks"]}
    assert "expo prebuild" in checks["expo"]["remediation"]
    assert (checks["node_modules"]["status"], checks["metro"]["status"]) == ("fail", "warn")
