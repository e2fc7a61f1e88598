import subprocess
import threading

import pytest

from amplifier_module_tool_device_debugger.core.errors import DebuggerError
from amplifier_module_tool_device_debugger.core.locks import Ticket
from amplifier_module_tool_device_debugger.core.processes import ProcessId, end_process
from amplifier_module_tool_device_debugger.core.programs import run_program
from amplifier_module_tool_device_debugger.core.scope import Scope
from amplifier_module_tool_device_debugger.core.store import Store
from support.agent import is_alive, store_root


def test_a_reused_pid_is_never_signalled():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as stranger:
        earlier = ProcessId(stranger.pid, ProcessId.of(stranger.pid).started - 60)
        assert end_process(earlier) and is_alive(stranger.pid)


def test_a_hung_program_meets_its_deadline_with_its_last_output():
    with pytest.raises(DebuggerError) as caught:
        run_program(Scope(), ["sh", "-c", "echo $$; exec sleep 600"], timeout_s=2)
    assert caught.value.code == "timeout" and not is_alive(int(caught.value.evidence["output"]))


def test_a_program_gets_its_input_and_a_missing_one_is_named():
    assert run_program(Scope(), ["cat"], timeout_s=60, stdin=b"x" * 500_000).stdout == "x" * 500_000
    with pytest.raises(DebuggerError) as caught:
        run_program(Scope(), ["no-such-program"], timeout_s=60)
    assert caught.value.code == "missing_tool"


def test_turns_go_in_order_of_arrival():
    tickets = [Ticket(Store(store_root())) for _ in range(5)]
    order = []

    def act(number):
        with tickets[number].turn("phone", Scope().within(60)):
            order.append(number)

    threads = [threading.Thread(target=act, args=(number,)) for number in reversed(range(5))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert order == [0, 1, 2, 3, 4]


def test_a_turn_holds_one_target_only():
    store = Store(store_root())
    with Ticket(store).turn("phone", Scope()), Ticket(store).turn("tablet", Scope().within(60)):
        waiting = Ticket(store).turn("phone", Scope().within(0.1))
        with pytest.raises(DebuggerError, match="still acting on phone"), waiting:
            pass
