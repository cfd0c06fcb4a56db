"""Gardasoft RT light controllers."""

import serial

from station.camera.serial_lights import SerialLights


class GardasoftLights(SerialLights):
    name = "Gardasoft controller"
    default_baud = 115200

    def _set_channel(self, port: serial.Serial, channel: int, percent: int) -> None:
        port.write(f"RS{channel},{percent}\r".encode())
        reply = port.read_until(b">")
        if not reply.endswith(b">"):
            raise TimeoutError("no reply")
        if b"err" in reply.lower():
            raise OSError("it replied " + " ".join(reply[:-1].decode("ascii", "replace").split()))
