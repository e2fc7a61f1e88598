"""DevToolsSecurity. It is off, as on a new Mac, unless its state has `is_enabled`."""

from support import standins


def main(argv):
    if argv != ["-status"]:
        standins.reject(["DevToolsSecurity", *argv])
    with standins.state("DevToolsSecurity") as saved:
        print(
            f"Developer mode is currently {'enabled' if saved.get('is_enabled') else 'disabled'}."
        )
    return 0
