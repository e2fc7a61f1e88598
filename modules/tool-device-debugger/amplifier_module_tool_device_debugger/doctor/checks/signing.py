"""Whether this Mac can sign an app for a phone. Without that, a signed app can still be used."""

from collections.abc import Iterator

from ...core.call import Call
from ...core.programs import find_program
from ...core.text import counted, one_line
from ...tools.provisioning import development_identities
from ..contract import HealthCheck


def check_signing(call: Call) -> Iterator[HealthCheck]:
    if not find_program("security"):
        return
    if names := development_identities(call.scope):
        count = counted(len(names), "development identity", "development identities")
        yield HealthCheck(
            name="signing", status="ok", detail=f"{count}: {one_line(', '.join(names))}."
        )
    else:
        yield HealthCheck(
            name="signing",
            status="warn",
            detail="The keychain has no valid development identity, so a build for a phone fails.",
            remediation="Add an Apple account in Xcode's settings (a free one will do), then "
            "create an Apple Development certificate under Manage Certificates.",
        )
