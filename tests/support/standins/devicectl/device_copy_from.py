import shutil

from support.standins.devicectl.apps import DOMAIN_OPTIONS, domain
from support.standins.devicectl.world import Failure

OPTIONS = DOMAIN_OPTIONS | {"--source": True, "--destination": True}


def main(invocation):
    source = domain(invocation) / invocation.options["--source"].lstrip("/")
    if not source.exists():
        raise Failure(7000, "The specified file could not be transferred.")
    copy = shutil.copytree if source.is_dir() else shutil.copy
    copy(source, invocation.options["--destination"])
    return {}
