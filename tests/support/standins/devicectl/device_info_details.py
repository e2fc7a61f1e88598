from support.standins.devicectl.world import device, json_version, record

OPTIONS = {}


def main(invocation):
    version = json_version()
    with device(invocation) as found:
        return record(found, version)
