"""security: the signing identities that a test has put in its state."""

from support import standins


def main(argv):
    if argv != ["find-identity", "-v", "-p", "codesigning"]:
        standins.reject(["security", *argv])
    with standins.state("security") as keychain:
        identities = keychain.get("identities", [])
    for number, identity in enumerate(identities, 1):
        print(f"  {number}) {number:040X} {identity}")
    print(f"     {len(identities)} valid identities found")
    return 0
