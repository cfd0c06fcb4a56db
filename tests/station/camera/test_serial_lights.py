import pytest

from station.camera.contract import LightError
from station.camera.gardasoft import GardasoftController
from station.camera.modbus_relay import ModbusRelays
from station.camera.serial_outputs import SerialLights
from tests.station.camera.devices import Controller


def gardasoft(port, timeout_s=2):
    return SerialLights(GardasoftController(port, (1, 2), timeout_s=timeout_s))


def relays(port, timeout_s=2):
    return SerialLights(ModbusRelays(port, (1, 2), timeout_s=timeout_s))


DRIVERS = [(gardasoft, lambda command: b"\n\r>"), (relays, lambda command: command)]


def test_gardasoft_gets_the_manuals_commands_and_ends_dark():
    with Controller(lambda command: b">") as controller, gardasoft(controller.port) as lights:
        lights.switch(80, 0)
        lights.close()
    assert controller.heard[2:] == [b"RS1,80\r", b"RS2,0\r", b"RS1,0\r", b"RS2,0\r"]


def test_the_relay_gets_standard_frames_and_ends_dark():
    with Controller(lambda command: command) as controller, relays(controller.port) as lights:
        lights.switch(80, 0)
        lights.close()
    # Write Single Coil, as the Modbus specification lays it out.
    assert [frame.hex() for frame in controller.heard[2:]] == [
        "01050000ff008c3a",
        "0105000100009c0a",
        "010500000000cdca",
        "0105000100009c0a",
    ]


@pytest.mark.parametrize(("driver", "answer"), DRIVERS)
def test_a_silent_controller_is_an_error_until_it_answers_again(driver, answer):
    with Controller(answer) as controller, driver(controller.port, timeout_s=0.2) as lights:
        controller.answer = lambda command: b""
        with pytest.raises(LightError, match=r"did not confirm.*reconnect"):
            lights.switch(100, 100)
        controller.answer = answer
        lights.open()
        lights.switch(100, 100)


@pytest.mark.parametrize(("driver", "answer"), DRIVERS)
def test_an_unplugged_controller_is_an_error_and_closes_quietly(driver, answer):
    with Controller(answer) as controller, driver(controller.port) as lights:
        controller.unplug()
        with pytest.raises(LightError, match="reconnect"):
            lights.switch(100, 0)


@pytest.mark.parametrize(("driver", "reply"), [(gardasoft, b"Err 2\n\r>"), (relays, b"\x01\x05123456")])
def test_a_refusal_or_a_garbled_reply_is_an_error(driver, reply):
    with Controller(lambda command: reply) as controller, pytest.raises(LightError, match="did not confirm"):
        driver(controller.port).open()


def test_consecutive_relays_switch_in_one_frame():
    with (
        Controller(lambda command: command) as controller,
        ModbusRelays(controller.port, range(1, 9)) as board,
    ):
        controller.answer = lambda command: bytes.fromhex("010f00000008540d") if command[1] == 15 else command
        board.set_all([True] * 8)
        assert controller.heard[8:] == [bytes.fromhex("010f0000000801ffbed5")]


def test_a_missing_port_is_named(tmp_path):
    with pytest.raises(LightError, match="no-such-port"):
        gardasoft(str(tmp_path / "no-such-port")).open()
