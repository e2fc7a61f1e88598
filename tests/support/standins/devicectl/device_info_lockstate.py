from support.standins.devicectl.world import device

OPTIONS = {}


def main(invocation):
    with device(invocation) as found:
        return {"passcodeRequired": found["is_locked"], "unlockedSinceBoot": True}
