"""WebDriverAgent on loopback, over the stand-in screen. It takes only its documented requests.

Faults, as keys of the screen: `never_idle` (requests hang until the idle waits are lowered),
`hangs` (a route that never answers), `hangs_up` (a route that is carried out and not answered),
`portrait_touches` (touches are not turned with the screen) and `origin` (the app's corner).
"""

import base64
import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import standins
from support.standins import screen as screens
from support.standins.wda.routes import ROUTES, Error

_SETTINGS = {"waitForIdleTimeout", "animationCoolOffTimeout", "respectSystemAlerts"}


class Runner(ThreadingHTTPServer):
    def __init__(self, udid, os_version, is_simulator, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.udid, self.os_version, self.is_simulator = udid, os_version, is_simulator
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.session, self.sessions_made, self.settings = None, 0, {}
        self.picture, self.version, self.max_depth = b"", "16.7.0", 50
        self.is_closed = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.is_closed.set()
        self.shutdown()
        self.server_close()

    def answer(self, method, path, body):
        if (method, path) == ("GET", "/status"):
            ios = {"simulatorVersion": self.os_version} if self.is_simulator else {}
            system = {"name": "iOS", "version": self.os_version}
            return {"ready": True, "os": system, "ios": ios, "build": {"version": self.version}}
        if (method, path) == ("GET", "/wda/screen"):
            return {"scale": 3}
        if (method, path) == ("GET", "/screenshot"):
            return base64.encodebytes(self.picture).decode()
        if (method, path) == ("POST", "/session"):
            if body != {"capabilities": {"alwaysMatch": {}}}:
                standins.reject(body, "such a session could relaunch or kill the app")
            self.session, self.settings = str(uuid.uuid4()).upper(), {}
            self.sessions_made += 1
            return {"sessionId": self.session, "capabilities": {}}
        found = re.fullmatch(r"/session/([\w-]+)(/.*)", path)
        if found and found[1] != self.session:
            raise Error(404, "invalid session id", "Session does not exist")
        if found and found[2] == "/appium/settings" and body["settings"].keys() <= _SETTINGS:
            self.settings |= body["settings"]
            return self.settings | {"snapshotMaxDepth": self.max_depth}
        if not found or (method, found[2]) not in ROUTES:
            standins.reject([method, path], "an undocumented route")
        return self._perform(ROUTES[method, found[2]], found[2], body or {})

    def _perform(self, route, path, body):
        with screens.opened(self.udid) as screen:
            screen["is_phone"] = not self.is_simulator
            is_waiting = screen.get("never_idle") and self.settings.get("waitForIdleTimeout", 10)
            if not (is_waiting or screen.get("hangs") == path):
                try:
                    value = route(screen, **body)
                except (TypeError, KeyError, AssertionError) as error:
                    standins.reject([path, body], f"an undocumented body ({error!r})")
                if screen.get("hangs_up") != path:
                    return value
                raise ConnectionAbortedError
        self.is_closed.wait(120)
        raise ConnectionAbortedError


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._serve(None)

    def do_POST(self):
        self._serve(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def _serve(self, body):
        try:
            code, value = 200, self.server.answer(self.command, self.path, body)
        except Error as error:
            code, kind, message = error.args
            value = {"error": kind, "message": message, "traceback": "0 WebDriverAgentLib"}
        except (ConnectionAbortedError, SystemExit):
            return
        data = json.dumps({"value": value, "sessionId": self.server.session}).encode()
        self.send_response(code)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
