"""Flows as pytest items. Scheduling is left to pytest-xdist, and locking a target to run_flow."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from ..core.call import Caller
from ..core.documents import Json
from ..core.errors import did_you_mean
from ..core.processes import ProcessId
from ..core.project import find_project
from ..core.settings.layers import VARIABLE_PREFIX
from ..core.settings.model import Settings
from ..flows.flow import SUFFIXES
from ..operations.dispatch import dispatch

_REPLY_BYTES = 64_000


class FlowPlugin:
    def __init__(self, config: pytest.Config, targets: list[str]) -> None:
        worker = getattr(config, "workerinput", {}).get("workerid", "gw0")
        choices = [_settings_of(text) for text in targets] or [{}]
        # With more workers than targets some share one, and take turns on it.
        own = choices[int(worker.removeprefix("gw")) % len(choices)]
        self.settings = {"instance": worker} | own
        self.reports: Path = config.invocation_params.dir / config.getoption("flow_reports")
        self.caller = Caller(config.rootpath, f"pytest-{os.getpid()}", ProcessId.current())

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> "FlowFile | None":
        if file_path.name.endswith(SUFFIXES):
            return FlowFile.from_parent(parent, path=file_path, plugin=self)
        return None

    def call(self, operation: str, **parameters: Any) -> Json:
        # Variables outrank a project's file, which every worker shares.
        with pytest.MonkeyPatch.context() as patch:
            for name, value in self.settings.items():
                text = value if isinstance(value, str) else json.dumps(value)
                patch.setenv(VARIABLE_PREFIX + name.upper(), text)
            return dispatch({"operation": operation, **parameters}, self.caller)


class FlowFile(pytest.File):
    def __init__(self, *, plugin: FlowPlugin, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.plugin = plugin

    def collect(self) -> Iterator["FlowItem"]:
        # The file is read when it runs, so that one broken flow does not stop the session.
        item = FlowItem.from_parent(self, name=self.path.name.rpartition(".flow.")[0])
        item.add_marker("flow")
        yield item


class FlowItem(pytest.Item):
    def runtest(self) -> None:
        assert isinstance(self.parent, FlowFile)
        plugin = self.parent.plugin
        # Its own settings may name a Mac, on which its reports must then be made too.
        own = find_project(self.path.parent, None)
        where = {"project": str(own.root)} if own.settings_file else {}
        reply = plugin.call("run_flow", path=str(self.path), max_bytes=_REPLY_BYTES, **where)
        notes = list(self._write_reports(plugin, reply, where))
        self.user_properties += [(key, reply[key]) for key in ("verdict", "target") if key in reply]
        if not reply["ok"]:
            pytest.fail("\n".join([*_explanation(reply), *notes]), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"flow {self.name}"

    def _write_reports(self, plugin: FlowPlugin, reply: Json, where: Json) -> Iterator[str]:
        root = self.config.rootpath
        own = self.path.relative_to(root if self.path.is_relative_to(root) else self.path.anchor)
        for suffix in (".html", ".md"):
            file = plugin.reports / own.with_name(self.name + suffix)
            if "run" not in reply:  # the flow did not start, so an earlier report would mislead
                file.unlink(missing_ok=True)
                continue
            written = plugin.call("report", id=reply["run"], path=str(file), **where)
            if not written["ok"]:
                yield f"No report: {written['summary']}"
            elif suffix == ".html":
                self.user_properties.append(("report", written["path"]))
                yield f"Report: {written['path']}"


def _explanation(reply: Json) -> Iterator[str]:
    yield reply["summary"]
    yield reply["error"]["hint"]
    for check in reply.get("checks", []):
        yield f"{check['status']}: {json.dumps(check['expect'])}: {check['detail']}"
    yield from filter(None, (reply.get("output"), reply.get("outline")))
    yield from (f"{number:>6}  {text}" for number, text in reply.get("lines", []))


def _settings_of(text: str) -> dict[str, Any]:
    if not text.lstrip().startswith("{"):
        return {"target": text}
    try:
        settings: dict[str, Any] = json.loads(text)
    except ValueError as error:
        raise pytest.UsageError(f"--flow-target looks like JSON but is not: {error}") from None
    for name in settings.keys() - Settings.model_fields.keys():
        guess = did_you_mean(name, Settings.model_fields)
        raise pytest.UsageError(f"--flow-target: {name} is not a setting. {guess}".strip())
    return settings
