"""Starting an app's proxy, and routing the app through it. No setting of the Mac is changed."""

import base64
import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from urllib.parse import urlsplit

from ..capture.capture import Capture
from ..core.call import Call
from ..core.documents import Json
from ..core.errors import DebuggerError
from ..core.jobs.control import NoAnswer
from ..core.jobs.job import Job, result_of
from ..core.jobs.start import start_job
from ..core.redaction import secrets_in_env
from ..core.text import one_line
from ..targets.abilities.apps import App, Launcher
from ..targets.target import Target
from ..tools.mitmproxy.redaction import MessageRedactor
from ..tools.mitmproxy.supervisor import BUNDLE_FILE, LIBRARY, ProxyFacts, ProxyPlan, run_proxy
from .har import read_har
from .models import Network, Stub
from .traffic import link

_AREA = "proxy"
_ANSWER_S = 20.0
_CERTIFICATE = "mitmproxy-ca-cert.pem"
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")
_TRUST_VARIABLES = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO",
    "AWS_CA_BUNDLE",
)
_USE_UPSTREAM = 'Pass network={"upstream": URL, "env": NAME} if the app reads its server from NAME'


class Proxy:
    """One launch's proxy. Making it refuses bad input; `serving` starts it."""

    def __init__(
        self, call: Call, network: Network | bool, target: Target, env: Mapping[str, str]
    ) -> None:
        self._network = network = network if isinstance(network, Network) else Network()
        _require_route(network, target)
        self._replay = read_har(call.project.path(network.replay)) if network.replay else None
        self._runner = LIBRARY.runner(call)
        if not self._runner:
            raise LIBRARY.missing()
        if network.local:
            _require_approval(call, network, target)
        self._call, self._env = call, env
        self._confdir = call.store.area(_AREA)
        self._job: Job | None = None

    @contextlib.contextmanager
    def serving(self) -> Iterator[dict[str, str]]:
        """Yield the variables that route the app. If the launch fails, the proxy ends."""
        try:
            yield {} if self._network.local else self._variables()
        except BaseException as error:
            is_installing = isinstance(error, DebuggerError) and error.code == "timeout"
            if self._job and is_installing:
                with contextlib.suppress(NoAnswer):
                    self._job.ask(self._call.scope.shielded(_ANSWER_S), "abandon")
            elif self._job:
                self._job.stop()
            raise

    def intercept(self, launcher: Launcher, app: App) -> None:
        """In local mode, take over the connections of an app that has just been installed."""
        if not self._network.local:
            return
        from ..targets.simulator.system import trust_certificate

        # Its path holds the simulator's UDID, so no other copy of the app matches.
        path = launcher.installed_app(app.bundle_id or "").path or ""
        if launcher.target.id not in path or "," in path:  # a comma would start another pattern
            message = f"Local mode cannot be limited to the app at {one_line(path)}."
            raise DebuggerError("unsupported", message, f"{_USE_UPSTREAM}.")
        self._start(f"local:{path}/", "requests of the app's own process")
        trust_certificate(self._call, launcher.target, self._confdir / _CERTIFICATE)

    def follow(self, capture: Capture) -> None:
        """Tie the proxy to the app's capture, so that it ends with the app."""
        assert self._job
        link(capture, self._job)
        with contextlib.suppress(NoAnswer):  # the verdict reports its death
            scope = self._call.scope.shielded(_ANSWER_S)
            self._job.ask(scope, "follow", folder=str(capture.job.folder))

    def _variables(self) -> dict[str, str]:
        network = self._network
        if network.upstream and network.env:
            server = urlsplit(network.upstream)
            origin = f"{server.scheme}://{server.netloc}"
            _, port = self._start(f"reverse:{origin}", f"requests sent to {network.env}")
            return {network.env: f"http://127.0.0.1:{port}{server.path}"}
        job, port = self._start("regular", "requests that used the proxy")
        bundle = job.folder / "app-trusted.pem"
        authorities = (self._confdir / _CERTIFICATE, job.folder / BUNDLE_FILE)
        bundle.write_bytes(b"\n".join(file.read_bytes() for file in authorities))
        # An inherited no_proxy usually names localhost, where the server under test runs.
        exempt = self._env.get("no_proxy", self._env.get("NO_PROXY", ""))
        return {
            **dict.fromkeys(_PROXY_VARIABLES, f"http://127.0.0.1:{port}"),
            **dict.fromkeys(("no_proxy", "NO_PROXY"), exempt),
            **dict.fromkeys(_TRUST_VARIABLES, str(bundle)),
            "NODE_USE_ENV_PROXY": "1",
        }

    def _start(self, mode: str, reach: str) -> tuple[Job, int]:
        call, network = self._call, self._network
        trusted = ({**os.environ, **self._env}.get(name) for name in _TRUST_VARIABLES)
        plan = ProxyPlan(
            self._runner,
            mode,
            str(self._confdir),
            sorted({str(call.project.root / file) for file in trusted if file}),
            [_answer_of(stub) for stub in network.stubs],
            self._replay,
            network.offline,
            [value for value, _ in secrets_in_env(self._env)],
        )
        redact = MessageRedactor(plan.secrets)
        facts = ProxyFacts(
            reach=reach,
            stubs=[one_line(redact.text(_name_of(stub)), 60) for stub in network.stubs],
            stand_ins=[name for name in ("stubs", "replay", "offline") if getattr(network, name)],
        )
        with contextlib.ExitStack() as stack:
            if not (self._confdir / _CERTIFICATE).exists():  # two would make two authorities
                stack.enter_context(call.store.lock(_AREA, call.scope, "starting the first proxy"))
            job = start_job(call, "proxy", "mitmproxy", run_proxy, plan, prefix="p", facts=facts)
            self._job = job
            return job, self._await_port(job)

    def _await_port(self, job: Job) -> int:
        self._call.scope.progress("Starting the proxy; the first time, uv installs mitmproxy")
        for _ in self._call.scope.polls():
            meta = job.meta()
            if meta.state == "ended":
                result_of(job, meta)
                raise DebuggerError("cancelled", "The proxy was stopped.", "Launch again.")
            if port := ProxyFacts.of(meta).port:
                return port
        raise DebuggerError(
            "timeout",
            "The proxy is still starting. Its first start installs mitmproxy.",
            "That goes on in the background: repeat the call in a minute.",
        )


def _require_route(network: Network, target: Target) -> None:
    traits = target.traits
    if not traits.has_local_pids:
        raise DebuggerError(
            "unsupported",
            "A phone cannot reach the proxy, which listens on loopback only.",
            "Use a simulator. Without network, requests still lists statuses and errors.",
        )
    if network.local and not traits.is_simulated:
        message = "network.local is for a simulator app."
        raise DebuggerError("invalid_input", message, "For a host program, pass network=true.")
    if traits.is_simulated and not (network.local or network.upstream):
        raise DebuggerError(
            "unsupported",
            "A simulator app does not read the proxy variables.",
            f'{_USE_UPSTREAM}, or else {{"local": true}}. See topic=network.',
        )


def _require_approval(call: Call, network: Network, target: Target) -> None:
    what = f"{target.label} would trust the proxy's certificate until it is erased"
    if call.settings.approval == "deny":
        raise DebuggerError("denied", f"{what}, and approval is deny.", f"{_USE_UPSTREAM}.")
    if not network.confirm:
        hint = 'Add "confirm": true to network if that is what the user wants.'
        raise DebuggerError("denied", f"With network.local, {what}.", hint)
    ask = call.caller.ask_human if call.settings.approval == "ask" else None
    if ask and not ask(f"Allow the app's requests to be intercepted? {what}."):
        call.scope.check_cancelled()
        message = "The user did not approve network.local, or could not be asked. Nothing was done."
        raise DebuggerError("denied", message, f"Do not retry unasked. {_USE_UPSTREAM}.")


def _name_of(stub: Stub) -> str:
    return " ".join(filter(None, (stub.method, stub.url))) or "any request"


def _answer_of(stub: Stub) -> Json:
    is_json = not isinstance(stub.body, str | None)
    text = json.dumps(stub.body) if is_json else stub.body or ""
    framing = ("content-length", "transfer-encoding")  # mitmproxy sets these
    headers = [pair for pair in stub.headers.items() if pair[0].lower() not in framing]
    if text and all(name.lower() != "content-type" for name, _ in headers):
        with contextlib.suppress(ValueError, RecursionError):
            is_json = is_json or isinstance(json.loads(text), dict | list)
        kind = "application/json" if is_json else "text/plain; charset=utf-8"
        headers.append(("Content-Type", kind))
    body = base64.b64encode(text.encode()).decode()
    return stub.model_dump() | {"headers": headers, "body": body}
