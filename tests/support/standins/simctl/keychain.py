from support.standins.simctl import world


def main(argv):
    world.need(argv[1:] == ["reset"])
    with world.device(argv[0]), world.database(argv[0], "keychain") as keychain:
        keychain.executescript("DELETE FROM genp; DELETE FROM inet")
