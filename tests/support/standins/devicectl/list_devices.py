from support import standins
from support.standins.devicectl.world import record

OPTIONS = {}


def main(invocation):
    with standins.state("devicectl") as world:
        return {"devices": [record(one, world["json_version"]) for one in world["devices"]]}
