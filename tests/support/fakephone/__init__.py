"""A phone at the level of the wire, behind a usbmuxd of its own, for the real pymobiledevice3.

`mux.py` is usbmuxd, `phone.py` a phone's state and what a test does to it, and the other modules
are its services. It speaks no TLS, and proves what the library does, never what an iPhone does.
"""
