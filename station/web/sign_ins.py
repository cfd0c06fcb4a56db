"""The sign-ins that hold. Each is an empty file, so it outlives the server and ends for good when removed."""

import hashlib
import os
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from db.people import Account
from station.inspection.people.signing_in import as_account
from station.inspection.records.permissions import NotSignedIn
from station.inspection.records.store import KEYS_FOLDER, Records

_SHIFT_S = 12 * 3600


class Pass(NamedTuple):
    """A browser keeps this in its signed cookie. It ends with a shift, a pause or a new password."""

    account_id: int = 0
    proof: str = ""
    until: float = 0
    name: str = "none"


def _proof(account: Account) -> str:
    return hashlib.sha256(account.password_hash.encode()).hexdigest()


def _file(records: Records, held: Pass) -> Path:
    return records.home / KEYS_FOLDER / "sign-ins" / held.name


def begin(records: Records, account: Account) -> Pass:
    """Sign in a person who has proved who they are."""
    now = time.time()
    held = Pass(account.id, _proof(account), now + _SHIFT_S, secrets.token_hex())
    file = _file(records, held)
    file.parent.mkdir(0o700, exist_ok=True)
    for earlier in file.parent.iterdir():
        with suppress(FileNotFoundError):
            if earlier.stat().st_mtime < now - _SHIFT_S:
                earlier.unlink()
    file.touch(0o600)
    os.utime(file, (now, now))
    return held


def end(records: Records, held: Pass) -> None:
    """Make a pass worthless, and every copy of it."""
    _file(records, held).unlink(missing_ok=True)


def redeem(records: Records, held: Pass, active: bool) -> Records:
    """Give the records as the holder of a pass works on them. Being `active` puts off their sign-out."""
    now, file = time.time(), _file(records, held)
    with records.db.read() as session:
        account = session.get(Account, held.account_id)
    with suppress(FileNotFoundError):
        if account and account.active and held.proof == _proof(account) and now < held.until:
            if now - file.stat().st_mtime > 60 * records.lab.idle_minutes:
                raise NotSignedIn("You were signed out, as the page was not used for a while. Sign in again.")
            if active:
                os.utime(file, (now, now))
            return as_account(records, account)
    raise NotSignedIn("This lab has accounts. Sign in on the page, or send a token.")
