"""Gardasoft RT light controllers."""

from station.camera.serial_outputs import SerialOutputs


class GardasoftController(SerialOutputs):
    name = "Gardasoft controller"
    default_baud = 115200

    def set(self, channel: int, percent: int) -> None:
        with self._exchange() as port:
            port.write(f"RS{channel},{percent}\r".encode())
            reply = port.read_until(b">")
            if not reply.endswith(b">"):
                raise TimeoutError("no reply")
            if b"err" in reply.lower():
                raise OSError("it replied " + " ".join(reply[:-1].decode("ascii", "replace").split()))
