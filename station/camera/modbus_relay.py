"""A Modbus RTU relay board that switches each light's supply."""

import minimalmodbus
import serial

from station.camera.serial_lights import SerialLights


class ModbusLights(SerialLights):
    name = "Modbus relay"
    default_baud = 9600

    def __init__(
        self,
        port: str,
        front_channel: int = 1,
        back_channel: int = 2,
        baud: int = 0,
        timeout_s: float = 0.5,
        unit: int = 1,
    ) -> None:
        super().__init__(port, front_channel, back_channel, baud, timeout_s)
        self._unit = unit

    def _set_channel(self, port: serial.Serial, channel: int, percent: int) -> None:
        # Boards number their relays from 1, and Modbus its coils from 0.
        minimalmodbus.Instrument(port, self._unit).write_bit(channel - 1, int(percent > 0))
