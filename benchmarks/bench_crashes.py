"""The size of a crash report's summary."""

import json

from harness import Figure

from support.agent import Agent
from support.needs import CORPUS


def figures(project):
    manifest = CORPUS / "crash/manifest.json"
    if not manifest.exists():
        print("skipped crash summaries: the corpus is not at ../shared/corpus")
        return
    agent = Agent(project)
    sizes = [
        len(json.dumps(agent.ok("explain", path=str(manifest.with_name(entry["file"])))))
        for entry in json.loads(manifest.read_text())
        if entry["kind"] == "crash-report"
    ]
    yield Figure("largest crash summary", max(sizes), 1400, "bytes", f"{len(sizes)} real reports")
