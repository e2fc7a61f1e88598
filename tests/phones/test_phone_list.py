"""One list of phones, from devicectl and usbmux."""

import socket
import threading

import pytest

from support.agent import store_root
from support.standins.devicectl.world import Xcode

ON_WIFI = "00008120-00000000000000B2"


def phones(agent, query="device"):
    return agent.ok("list_targets", query=query, limit=20).get("targets", [])


def test_listing_starts_no_worker_and_no_service(agent, usbmuxd):
    phone = usbmuxd.add_phone(name="Anna’s iPhone", transports=["Network", "USB"])
    usbmuxd.add_phone(device_class="AppleTV")

    assert phones(agent) == [
        {
            "id": phone.udid,
            "name": "Anna’s iPhone",
            "tier": "device",
            "os": "iOS 16.7.2",
            "state": "connected",
        }
    ]
    assert not phone.used and not list(store_root().glob("jobs/*"))


@pytest.mark.parametrize("json_version", [2, 5])
def test_simulators_are_dropped_and_each_phone_is_listed_once(
    agent, usbmuxd, stand_ins, json_version
):
    xcode = Xcode(stand_ins, json_version)
    wired = usbmuxd.add_phone("18.5")
    xcode.add_device(wired.udid)
    xcode.add_device(ON_WIFI, name="Desk", transport="localNetwork", connection="disconnected")
    xcode.add_device(ON_WIFI, name="Desk", connection="unavailable")
    xcode.add_device("0BAD5111-36EC-4529-BB2A-5C480EE3C06F", reality=None, visibility="simulators")
    xcode.add_device("5EA11111-36EC-4529-BB2A-5C480EE3C06F", reality="simulated")
    xcode.add_device("00008301-00000000000000C3", platform="watchOS")
    xcode.add_device(
        "4E8A6FF9-36EC-4529-BB2A-5C480EE3C06F", reality="simulated", transport="sameMachine"
    )

    listed = [(row["id"], row["state"]) for row in phones(agent)]

    assert listed == [(wired.udid, "connected"), (ON_WIFI, "available")]


def test_phones_that_cannot_be_used_say_why_when_asked_for(agent, usbmuxd, stand_ins):
    Xcode(stand_ins).add_device(ON_WIFI, name="Drawer", connection="unavailable")
    usbmuxd.add_phone(name="New", pair_record=None)

    assert [row["tier"] for row in agent.ok("list_targets")["targets"]] == ["host"]
    problems = {row["name"]: row["problem"] for row in phones(agent)}
    assert "Plug it in" in problems["Drawer"] and "tap Trust" in problems["New"]


def test_a_broken_devicectl_is_a_warning_unless_usbmux_has_phones(agent, usbmuxd, stand_ins):
    Xcode(stand_ins).fail("list devices", times=-1)

    assert "exited with 139" in agent.ok("list_targets")["warnings"][0]
    usbmuxd.add_phone()
    assert len(phones(agent)) == 1


def test_no_usbmuxd_and_no_devicectl_is_no_warning(agent, stand_ins):
    stand_ins.install("xcrun")

    assert not any("devicectl" in text for text in agent.ok("list_targets").get("warnings", []))


def test_the_address_may_be_spelled_as_libimobiledevice_does(agent, usbmuxd, monkeypatch):
    usbmuxd.add_phone()
    monkeypatch.setenv("USBMUXD_SOCKET_ADDRESS", f"UNIX:{usbmuxd.address}")

    assert len(phones(agent)) == 1


def test_something_else_at_the_address_is_named(agent, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setenv("USBMUXD_SOCKET_ADDRESS", f"127.0.0.1:{server.getsockname()[1]}")
        threading.Thread(
            target=lambda: server.accept()[0].sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        ).start()

        assert "gave no list of phones" in agent.ok("list_targets")["warnings"][0]
