"""Who may use the server, and as whom."""

import secrets
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from itsdangerous import URLSafeSerializer

from station.common.files import replacing
from station.inspection.people import tokens
from station.inspection.people.signing_in import has_accounts, identify
from station.inspection.records.store import KEYS_FOLDER, Records
from station.web import sign_ins
from station.web.addresses import address

_LEAST_SECRET_LETTERS = 32
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_NO_KEY = "This needs the key. Open the whole address that `seedstation serve` prints."


def write_private(path: Path, content: bytes) -> None:
    """Write a file that only its owner can read."""
    with replacing(path) as draft:
        draft.touch(0o600)
        draft.write_bytes(content)


def kept_secret(home: Path, name: str, renew: bool = False) -> str:
    """Give a secret that outlives the server, so that open pages go on after a restart."""
    path = home / KEYS_FOLDER / name
    if renew or not path.is_file() or path.stat().st_size < _LEAST_SECRET_LETTERS:
        write_private(path, secrets.token_urlsafe(_LEAST_SECRET_LETTERS).encode())
    return path.read_text()


@dataclass
class Gate:
    """A request must name one of `origins` as its host, and come from no other. `secret` signs its cookie."""

    records: Records
    origins: list[str]
    key: str = field(repr=False)
    secret: str = field(repr=False)
    _single_keys: set[str] = field(default_factory=set, repr=False)

    @property
    def address(self) -> str:
        """Give the page's address, with its key."""
        return f"{self.origins[0]}/?key={self.key}"

    def single_address(self, path: str = "/") -> str:
        """Give an address that works once, for a browser's command line, which other users can read."""
        self._single_keys.add(key := secrets.token_urlsafe())
        return self.origins[0] + address(path, key=key)

    def opens(self, key: str) -> bool:
        """Tell whether this is the key."""
        if key in self._single_keys:
            self._single_keys.discard(key)
            return True
        return secrets.compare_digest(key.encode(), self.key.encode())

    def ticket(self, purpose: str, values: Sequence[object]) -> str:
        """Sign values for the page to send back, after a restart too."""
        return URLSafeSerializer(self.secret, purpose).dumps(values)

    def redeem(self, purpose: str, ticket: str) -> list[Any]:
        """Give the values of a ticket, or none if it is not this server's."""
        values = URLSafeSerializer(self.secret, purpose).loads_unsafe(ticket)
        return list(values[1]) if values[0] else []

    def _fault(self, request: Request) -> str:
        own = f"{request.url.scheme}://{request.headers.get('host', '').lower()}"
        # Another site can point its own name at this computer, but cannot change the name that is sent.
        if own not in self.origins:
            return f"This server answers only at {self.origins[0]}. Use that address."
        foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        # Another site may link to a page, since a GET changes nothing and only the person sees its answer.
        followed = request.method == "GET" and request.headers.get("sec-fetch-dest") == "document"
        if request.headers.get("origin", own) != own or (foreign and not followed):
            return "Other sites cannot use this server. Open its own page."
        return ""

    async def guard(self, request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        """Turn away other hosts and sites, and forbid the page to load anything from elsewhere."""
        fault = self._fault(request)
        response = JSONResponse({"detail": fault}, 403) if fault else await answer(request)
        if response.status_code == 200 and request.url.path.startswith("/static/"):
            response.headers["Cache-Control"] = "max-age=31536000, immutable"
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response


def gate_of(request: Request) -> Gate:
    """Give the gate of the server that has this request."""
    gate: Gate = request.app.state.gate
    return gate


def require_key(request: Request) -> None:
    """Let in a request that carries the key, or whose browser did before."""
    if gate_of(request).opens(request.query_params.get("key", "")):
        request.session["admitted"] = True
    if not request.session.get("admitted"):
        raise HTTPException(401, _NO_KEY, {"WWW-Authenticate": "Bearer"})


def _pass_of(request: Request) -> sign_ins.Pass:
    return sign_ins.Pass(*request.session.get("pass") or ())


def sign_out(request: Request) -> None:
    """End this browser's sign-in, if it has one."""
    sign_ins.end(gate_of(request).records, _pass_of(request))


def sign_in(request: Request, name: str, password: str) -> None:
    """Make someone the person at this browser, in the place of whoever was."""
    person = identify(gate_of(request).records, name, password)
    sign_out(request)
    account = person.require()
    request.session.update({"person": person.person, "pass": account and sign_ins.begin(person, account)})


def person_at_page(request: Request) -> Records:
    """Give the records as the person at the page works on them."""
    require_key(request)
    records = gate_of(request).records
    if not has_accounts(records):
        return records.acting_as(request.session.get("person") or records.person)
    # The page also reads by itself, to follow what others do.
    return sign_ins.redeem(records, _pass_of(request), active=request.method != "GET")


def is_at_station(request: Request) -> bool:
    """Tell whether the browser runs on the station's own computer. Only then may it name a path there."""
    return bool(request.client and request.client.host == request.scope["server"][0])


_BEARER = HTTPBearer(auto_error=False, description="A token from `seedstation tokens --add NAME`.")


def _caller(
    request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
) -> Records:
    gate = gate_of(request)
    if bearer and not gate.opens(bearer.credentials):
        return tokens.acting_by_token(gate.records, bearer.credentials)
    if bearer:
        request.session["admitted"] = True
    return person_at_page(request)


AtPage = Annotated[Records, Depends(person_at_page)]
Caller = Annotated[Records, Depends(_caller)]
"""The JSON interface takes a token too. The page's own routes take none, so no token can decide or issue."""
