"""The commands that a person's lldb loads.

Like `debug/inside`, this runs in lldb's Python: 3.9 syntax, and the standard library only.
Whatever needs more is done by `lldb_bridge.py`, in a process of its own.
"""
