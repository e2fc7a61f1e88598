"""Xcode 27 reaches a simulator's pasteboard this way. The text comes on stdin."""

import sys

from support.standins.simctl import world

OPTIONS = {}


def main(invocation):
    with world.device(invocation.options["--device"]) as device:
        device["pasteboard"] = sys.stdin.buffer.read().decode()
    return {}
