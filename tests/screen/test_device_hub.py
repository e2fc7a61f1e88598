"""A simulator that was booted while Device Hub was open ignores the older way to send input."""

from support.screens import widget


def test_input_that_is_accepted_and_dropped_proves_nothing(screen, stand_ins):
    save = widget("button", "Save", on_tap={"go": "saved"})
    screen.show(save, widget("text_field", y=300, id="city"), saved=[])
    screen.launch()
    # A driver of a version that we accept, which reads the screen and reports every input as sent.
    program = stand_ins.root / "bin/axe"
    (stand_ins.root / "real").mkdir()
    real = program.rename(stand_ins.root / "real/axe")
    program.write_text(f'#!/bin/sh\ncase $1 in describe-ui|--version) exec "{real}" "$@";; esac\n')
    program.chmod(0o755)
    tap = {"operation": "tap", "selector": "Save", "settle_s": 0}

    dropped = screen.agent("run", steps=[tap], settle_s=0)
    assert (dropped["verdict"], dropped["steps"][0]["changed"]) == ("inconclusive", False)
    assert not screen.agent("type_text", selector="city", text="Oslo", settle_s=0)["ok"]

    real.replace(program)  # as after a boot with Device Hub closed
    assert screen.ok("tap", selector="Save")["changed"] is True
