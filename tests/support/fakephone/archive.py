"""Keyed archives, as far as DTX needs them."""

import plistlib
from plistlib import UID


class Instance:
    """An object of a named class. Its fields are archived by reference, except numbers."""

    def __init__(self, class_name, fields):
        self.class_name = class_name
        self.fields = fields


def archive(root):
    objects = ["$null"]

    def add(value):
        if value is None:
            return UID(0)
        objects.append(value)
        index = len(objects) - 1
        if isinstance(value, dict):
            keys, values = list(map(add, value)), list(map(add, value.values()))
            objects[index] = instance("NSDictionary", {"NS.keys": keys, "NS.objects": values})
        elif isinstance(value, list):
            objects[index] = instance("NSArray", {"NS.objects": list(map(add, value))})
        elif isinstance(value, Instance):
            fields = {k: v if isinstance(v, int) else add(v) for k, v in value.fields.items()}
            objects[index] = instance(value.class_name, fields)
        return UID(index)

    def instance(name, fields):
        objects.append({"$classname": name, "$classes": [name, "NSObject"]})
        return {"$class": UID(len(objects) - 1), **fields}

    top = {"root": add(root)}
    document = {"$archiver": "NSKeyedArchiver", "$version": 100000, "$top": top}
    return plistlib.dumps(document | {"$objects": objects}, fmt=plistlib.FMT_BINARY)


def unarchive(data):
    document = plistlib.loads(data)

    def get(reference):
        value = document["$objects"][reference.data] if reference.data else None
        if not isinstance(value, dict) or "NS.objects" not in value:
            return value
        items = list(map(get, value["NS.objects"]))
        keys = value.get("NS.keys")
        return items if keys is None else dict(zip(map(get, keys), items, strict=True))

    return get(document["$top"]["root"])
