"""Listening for the page: on this computer, or over HTTPS on the lab's network."""

import ipaddress
import socket
import ssl
import threading
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import uvicorn
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from db.base import now
from station.common.errors import StationError
from station.core.models.model import Model
from station.inspection.people.certificates import fingerprint, is_valid
from station.inspection.people.signing_in import has_accounts
from station.inspection.records.store import KEYS_FOLDER, Records
from station.inspection.screening.inbox import Inbox
from station.web.access import Gate, kept_secret, write_private
from station.web.app import make_app

USUAL_PORT = 8642
_LOOPBACK = "127.0.0.1"
# Apple's devices refuse a server's certificate that lasts longer than 825 days.
_CERTIFICATE_LIFE = timedelta(days=800)


@dataclass(frozen=True)
class LabNetwork:
    """Devices reach this computer as `name`. `certificate` is a PEM file with its key."""

    name: str
    certificate: Path | None = None


def _own_certificate(home: Path, name: str) -> Path:
    """Give a self-signed certificate with its key. It is kept, as each device must accept it."""
    try:
        subject: x509.GeneralName = x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        subject = x509.DNSName(name)
    path = home / KEYS_FOLDER / f"bench-{name}.pem"
    if path.is_file() and is_valid(x509.load_pem_x509_certificate(path.read_bytes()), now()):
        return path
    key, start = ec.generate_private_key(ec.SECP256R1()), now() - timedelta(days=1)
    owner = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Seedstation bench")])
    serial = x509.random_serial_number()
    certificate = (
        x509.CertificateBuilder(owner, owner, key.public_key(), serial, start, start + _CERTIFICATE_LIFE)
        .add_extension(x509.SubjectAlternativeName([subject]), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    write_private(path, certificate.public_bytes(pem) + private)
    return path


def _listen(host: str, port: int | None) -> socket.socket:
    try:
        return socket.create_server((host, USUAL_PORT if port is None else port))
    except (OSError, UnicodeError) as error:
        if port is None:
            return _listen(host, 0)
        raise StationError(
            f"Nothing can listen at {host} on port {port or USUAL_PORT} ({error}). "
            "Give this computer's own name or address, and a port that is free."
        ) from error


class BenchServer:
    """It listens as soon as it is made. With no `port` it takes the usual one, or else any that is free."""

    def __init__(
        self,
        records: Records,
        port: int | None = None,
        network: LabNetwork | None = None,
        model: Model | None = None,
        new_key: bool = False,
    ) -> None:
        if network and not has_accounts(records):
            raise StationError(
                "Serving to the lab's network needs accounts. Add them with `seedstation people`."
            )
        host = network.name.strip().lower() if network else _LOOPBACK
        if host in ("", "0.0.0.0") or not host.isascii():
            raise StationError("Give the one name or address by which other devices reach this computer.")
        key, secret = (kept_secret(records.home, name, new_key) for name in ("bench-key", "bench-cookies"))
        self._socket = _listen(host, port)
        # asyncio turns off Nagle's algorithm only on sockets that it knows for TCP. It costs 40 ms an answer.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = self._socket.getsockname()[1]
        origins = (
            [f"https://{host}:{port}"]
            if network
            else [f"http://{each}:{port}" for each in (host, "localhost")]
        )
        origins = [each.removesuffix(":443" if network else ":80") for each in origins]
        self.gate = Gate(records, origins, key, secret)
        certificate = (network.certificate or _own_certificate(records.home, host)) if network else None
        # The log of requests would hold the key.
        config = uvicorn.Config(
            make_app(self.gate, Inbox(model), lambda: self._server.should_exit),
            log_config=None,
            access_log=False,
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=3,
            ssl_certfile=certificate,
        )
        try:
            config.load()
        except (OSError, ssl.SSLError) as error:
            self._socket.close()
            raise StationError(
                f"{certificate} cannot be used ({error}). Give one PEM file with the certificate and its key."
            ) from error
        self.fingerprint = (
            fingerprint(x509.load_pem_x509_certificate(certificate.read_bytes())) if certificate else ""
        )
        self._server: uvicorn.Server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self.run, name="bench", daemon=True)

    def run(self) -> None:
        """Serve until the program is interrupted."""
        self._server.run([self._socket])

    def start(self) -> None:
        """Serve in the background, until `close`."""
        self._thread.start()

    def close(self) -> None:
        """Stop serving in the background, once the requests under way are answered."""
        self._server.should_exit = True
        self._thread.join()
