from pathlib import Path

from support.standins.simctl import world


def main(argv):
    world.need(len(argv) > 1 and all(Path(file).is_absolute() for file in argv[1:]))
    with world.device(argv[0]) as device:
        if any(Path(file).suffix not in (".jpg", ".png", ".mp4", ".vcf") for file in argv[1:]):
            world.fail("PHPhotosErrorDomain", 3302, "File type unsupported.")
        device.setdefault("media", []).extend(argv[1:])
