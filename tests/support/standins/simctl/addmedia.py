from pathlib import Path

from support.standins.simctl import world


def main(argv):
    world.need(len(argv) > 1 and all(Path(file).is_absolute() for file in argv[1:]))
    with world.device(argv[0]) as device:
        if any(Path(file).suffix not in (".jpg", ".png", ".mp4", ".vcf") for file in argv[1:]):
            world.fail("PHPhotosErrorDomain", 3302, "File type unsupported.")
        device.setdefault("media", []).extend(argv[1:])
    (roll := world.data_path(argv[0]) / "Media/DCIM/100APPLE").mkdir(parents=True, exist_ok=True)
    for file in map(Path, argv[1:]):
        if file.suffix == ".vcf":
            with world.database(argv[0], "contacts") as contacts:
                contacts.execute("INSERT INTO ABPerson VALUES (?)", [file.stem])
        else:
            name = f"IMG_{len(list(roll.iterdir())) + 1:04}{file.suffix.upper()}"
            (roll / name).write_bytes(file.read_bytes())
