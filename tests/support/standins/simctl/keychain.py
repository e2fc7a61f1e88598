import hashlib
import ssl
from pathlib import Path

from support.standins.simctl import world


def main(argv):
    if argv[1:2] == ["add-root-cert"] and len(argv) == 3:
        digest = hashlib.sha256(ssl.PEM_cert_to_DER_cert(Path(argv[2]).read_text())).digest()
        with world.device(argv[0]), world.database(argv[0], "trust") as trust:
            trust.execute("INSERT INTO tsettings VALUES (?)", [digest])
        return
    world.need(argv[1:] == ["reset"])
    with world.device(argv[0]), world.database(argv[0], "keychain") as keychain:
        keychain.executescript("DELETE FROM genp; DELETE FROM inet")
