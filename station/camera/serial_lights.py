"""What light controllers on a serial port share."""

import sys
from abc import abstractmethod
from contextlib import suppress

import serial

from station.camera.contract import LightError, Lights

if sys.platform == "win32":
    _PORT_ERRORS: tuple[type[Exception], ...] = (OSError, ValueError)
else:
    import termios

    # pyserial lets this one through when a port vanishes.
    _PORT_ERRORS = (OSError, ValueError, termios.error)


class SerialLights(Lights):
    """`port` is such as COM3 or /dev/ttyUSB0, or socket://HOST:PORT. Channels count from 1."""

    default_baud: int

    def __init__(
        self, port: str, front_channel: int = 1, back_channel: int = 2, baud: int = 0, timeout_s: float = 0.5
    ) -> None:
        self._address = port
        self._channels = front_channel, back_channel
        self._baud = baud or self.default_baud
        self._timeout_s = timeout_s
        self._port: serial.Serial | None = None

    @abstractmethod
    def _set_channel(self, port: serial.Serial, channel: int, percent: int) -> None:
        """Send the command and await its reply. Raises OSError, with the cause."""

    def open(self) -> None:
        self.close()
        try:
            self._port = serial.serial_for_url(
                self._address,
                self._baud,
                timeout=self._timeout_s,
                write_timeout=self._timeout_s,
                exclusive=True,
            )
        except _PORT_ERRORS as error:
            raise LightError(
                f"The port '{self._address}' of the {self.name} cannot be opened. Check its name and cable, "
                f"and that no other program has it, then reconnect. ({error})"
            ) from error
        try:
            self.switch(0, 0)
        except LightError:
            self._release()
            raise

    def close(self) -> None:
        # Each channel gets its own try: a controller whose replies are lost may still obey.
        for channel in self._channels:
            with suppress(LightError):
                self._set(channel, 0)
        self._release()

    def switch(self, front_percent: int, back_percent: int) -> None:
        for channel, percent in zip(self._channels, (front_percent, back_percent), strict=True):
            self._set(channel, percent)

    def _set(self, channel: int, percent: int) -> None:
        if self._port is None:
            raise LightError(f"The {self.name} is not connected. Reconnect it.")
        try:
            # A late reply to an earlier command must not confirm this one.
            self._port.reset_input_buffer()
            self._set_channel(self._port, channel, percent)
        except _PORT_ERRORS as error:
            raise LightError(
                f"The {self.name} on {self._address} did not confirm channel {channel}. "
                f"Check its power, cable and speed ({self._baud} baud), then reconnect. ({error})"
            ) from error

    def _release(self) -> None:
        port, self._port = self._port, None
        if port is not None:
            with suppress(*_PORT_ERRORS):
                port.close()
