from support.standins.devicectl.world import device

OPTIONS = {}


def main(invocation):
    with device(invocation):
        return {
            "displays": [{"primary": False, "pointScale": 1}, {"primary": True, "pointScale": 3}]
        }
