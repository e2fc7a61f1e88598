"""The device tier: a real iPhone or iPad, reached through devicectl, usbmux or both."""
