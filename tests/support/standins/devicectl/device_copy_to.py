import shutil
from pathlib import Path

from support.standins.devicectl.apps import DOMAIN_OPTIONS, domain
from support.standins.devicectl.world import need

OPTIONS = DOMAIN_OPTIONS | {"--source": True, "--destination": True}


def main(invocation):
    source, destination = (invocation.options[flag] for flag in ("--source", "--destination"))
    need(Path(source).is_file() and not destination.startswith("/"))
    copy = domain(invocation) / destination
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, copy)
    return {}
