import contextlib
import json
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

from amplifier_module_tool_device_debugger.frontends.cli.main import cli
from support import standins
from support.agent import CLI, ROOT
from support.reports import reports_folder
from support.simulator import make_app


def script(call):
    return (
        f"#!{sys.executable}\nimport sys; sys.path.insert(0, {str(ROOT / 'tests')!r})\n"
        f"from support import selftest_apps\nselftest_apps.{call}\n"
    )


class Mac:
    """Stand-ins for all that selftest runs, and one simulator that is the user's own."""

    def __init__(self, project, simulators):
        self.project, self.simulators, self.output = project, simulators, project / "evidence"
        self.own = simulators.add("Grace's old phone")
        simulators.stand_ins.install("codesign", "open")
        simulators.stand_ins.install("swiftc", on_path=False)
        reports_folder()
        self.app_behaves()
        bundle_id = "com.apple.Preferences"
        app = make_app(standins.folder() / "system", script("settings()"), "Preferences", bundle_id)
        info = {"CFBundleExecutable": "Preferences", "CFBundleIdentifier": bundle_id}
        self.new_simulators(apps={bundle_id: {"app": str(app), "data": str(app), "info": info}})

    def app_behaves(self, *quirks):
        with standins.state("swiftc") as saved:
            saved["script"] = script(f"probe(*{quirks!r})")

    def new_simulators(self, **state):
        with standins.state("simctl") as saved:
            saved.setdefault("factory", {}).update(state)

    def start(self, *words):
        argv = [CLI, "selftest", "--output", self.output, *words]
        return subprocess.Popen(argv, cwd=self.project, stdout=subprocess.PIPE, text=True)

    def finish(self, child):
        return self._read(child.communicate(timeout=230)[0], child.returncode)

    def _read(self, printed, exit_code):
        reply = json.loads(printed)
        assert exit_code == (0 if reply["ok"] else 1)
        self.results = {row["check"]: row["result"] for row in reply.get("checks", [])}
        self.details = {row["check"]: row["detail"] for row in reply.get("checks", [])}
        return reply

    def invoke(self, *words):
        """The command in this process, which spares each test the import of everything."""
        runner = CliRunner(env={"DEVICE_DEBUGGER_SSH_HOST": None}, catch_exceptions=False)
        on_hangup = signal.getsignal(signal.SIGHUP)
        try:
            with contextlib.chdir(self.project):
                return runner.invoke(cli, ["selftest", "--output", str(self.output), *words])
        finally:
            signal.signal(signal.SIGHUP, on_hangup)

    def run(self, *words):
        done = self.invoke("--json", *words)
        return self._read(done.stdout, done.exit_code)

    def having(self, result):
        return {name: self.details[name] for name, each in self.results.items() if each == result}

    def leftovers(self):
        with standins.state("simctl") as saved:
            assert saved["devices"][self.own.udid]["state"] == "Booted"
            return [d["name"] for udid, d in saved["devices"].items() if udid != self.own.udid]

    def evidence(self):
        return "".join(file.read_text() for file in sorted(self.output.iterdir()))


@pytest.fixture
def mac(project, simulators):
    return Mac(project, simulators)
