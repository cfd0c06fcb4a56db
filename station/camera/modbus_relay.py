"""A Modbus RTU relay board. Boards number their relays from 1, and Modbus its coils from 0."""

from collections.abc import Sequence

import minimalmodbus

from station.camera.serial_outputs import SerialOutputs


class ModbusRelays(SerialOutputs):
    name = "Modbus relay"
    default_baud = 9600

    def __init__(
        self, port: str, channels: Sequence[int], baud: int = 0, timeout_s: float = 0.5, unit: int = 1
    ) -> None:
        super().__init__(port, channels, baud, timeout_s)
        self._unit = unit

    def set(self, channel: int, percent: int) -> None:
        with self._exchange() as port:
            minimalmodbus.Instrument(port, self._unit).write_bit(channel - 1, int(percent > 0))

    def set_all(self, states: Sequence[bool]) -> None:
        """Switch each of `channels`; in one frame, and so at one moment, if they are consecutive."""
        first = self.channels[0]
        if self.channels != tuple(range(first, first + len(states))):
            for channel, state in zip(self.channels, states, strict=True):
                self.set(channel, 100 * state)
            return
        with self._exchange() as port:
            minimalmodbus.Instrument(port, self._unit).write_bits(first - 1, [int(state) for state in states])
