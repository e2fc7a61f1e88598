"""What simctl changes and cannot report, which the product reads from the simulator's disk."""

from typing import Any

from ....core.programs import run_program
from ....targets.simulator.system import SimulatorKeychain, trust_certificate
from ..assumptions import UncheckedError, assumption, expect
from ..rig import BUNDLE_ID, Rig
from .capture import launch_probe
from .simctl import boot, install

_CARD = b"BEGIN:VCARD\r\nVERSION:3.0\r\nN:Selftest;;;;\r\nFN:Selftest\r\nEND:VCARD\r\n"


def _verified(rig: Rig, operation: str, **parameters: Any) -> None:
    reply = rig.ok(operation, **parameters)
    expect(reply.get("verified"), reply["summary"])


@assumption(install)
def permissions(rig: Rig) -> str:
    """TCC.db shows a permission as granted, denied or unset."""
    for action in ("grant", "revoke", "reset"):
        _verified(rig, "permissions", action=action, service="photos", bundle_id=BUNDLE_ID)
    return "All three were read back."


@assumption(install)
def location_permission(rig: Rig) -> str:
    """locationd's clients.plist shows a grant within a few seconds."""
    _verified(rig, "permissions", action="grant", service="location", bundle_id=BUNDLE_ID)
    return "It was read back."


@assumption(install)
def location(rig: Rig) -> str:
    """An app that has been granted location gets the simulated one."""
    rig.ok("permissions", action="grant", service="location", bundle_id=BUNDLE_ID)
    rig.ok("configure", location="-33.86,151.21")
    capture = launch_probe(rig)["capture"]
    heard = rig.reply("wait", capture=capture, match=r"at -33\.86", timeout_s=rig.options.wait_s)
    rig.ok("terminate", capture=capture)
    expect(heard["ok"], "The app never reported it.")
    return "The app reported it."


@assumption(boot)
def photo(rig: Rig) -> str:
    """addmedia copies a photo into DCIM as it is."""
    from PIL import Image

    Image.new("RGB", (64, 64), "teal").save(file := rig.folder / "photo.png")
    _verified(rig, "add_media", paths=[str(file)])
    return "A new file of its size is there."


@assumption(boot)
def contact(rig: Rig) -> str:
    """addmedia adds a vCard to the address book's ABPerson table."""
    (file := rig.folder / "card.vcf").write_bytes(_CARD)
    _verified(rig, "add_media", paths=[str(file)])
    return "The table grew."


@assumption(boot)
def keychain(rig: Rig) -> str:
    """keychain-2-debug.db can be read, before and after a reset."""
    was_read = SimulatorKeychain(rig.call, rig.simulator).reset()
    expect(was_read, "It is missing, or has another form.")
    return "It was read. The probe app saves no password, so none was seen to go."


@assumption(boot)
def root_certificate(rig: Rig) -> str:
    """keychain add-root-cert puts a certificate in the simulator's TrustStore.sqlite3."""
    certificate, key = rig.folder / "root.pem", rig.folder / "root.key"
    argv = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=Selftest"]
    argv += ["-days", "1", "-keyout", str(key), "-out", str(certificate)]
    made = run_program(rig.call.scope, argv, timeout_s=60)
    if made.exit_code:
        raise UncheckedError(f"openssl made no certificate: {made.output_tail}")
    was_read = trust_certificate(rig.call, rig.simulator, certificate)
    expect(was_read, "The trust store is missing, or has another form.")
    return "It was read back."
