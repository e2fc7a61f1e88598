"""Small screens, as a tree in AXe's shape and as the image that shows it."""

import json

from PIL import Image, ImageDraw, ImageFont

PHONE = (402, 874)


def node(kind, label, x, y, w, h, *children, identifier=None):
    return {
        "type": kind,
        "AXLabel": label,
        "AXUniqueId": identifier,
        "AXValue": None,
        "enabled": True,
        "frame": {"x": x, "y": y, "width": w, "height": h},
        "children": list(children),
    }


def cart(*more, total="Total: 12", size=PHONE):
    return node(
        "Application",
        "Shop",
        0,
        0,
        *size,
        node("StaticText", "Your cart", 60, 130, 200, 30),
        node("StaticText", total, 60, 180, 200, 30, identifier="total"),
        node("Button", "Pay", 60, 240, 120, 44),
        *more,
    )


def save_tree(file, root):
    file.write_text(json.dumps([root]))
    return str(file)


def painted(root, scale=1, unpainted=()):
    size = root["frame"]["width"] * scale, root["frame"]["height"] * scale
    image = Image.new("RGB", size, "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(17 * scale)
    pending = list(root["children"])
    while pending:
        element = pending.pop()
        pending += element["children"]
        if element["AXLabel"] and element["AXLabel"] not in unpainted:
            corner = (element["frame"]["x"] + 4) * scale, (element["frame"]["y"] + 4) * scale
            draw.text(corner, element["AXLabel"], "black", font)
    return image


def painted_page(screen, unpainted=()):
    """What a stand-in screen shows now, at an iPhone's scale."""
    widgets = screen.get("pages")[screen.get("page")]
    nodes = [node(widget["type"], widget["label"], *widget["frame"]) for widget in widgets]
    return painted(node("Application", "", 0, 0, *screen.get("size"), *nodes), 3, unpainted)
