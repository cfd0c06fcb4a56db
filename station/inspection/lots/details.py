"""What is registered about a lot, checked as it is typed or imported."""

import math
import re
import unicodedata
from collections.abc import Mapping
from datetime import date
from typing import Any

from station.common.errors import about
from station.core.io.parsing import parse_date, parse_number
from station.inspection.records.store import LotError

DETAILS = {
    "mass_g": "Sample mass (g)",
    "tsw_g": "Thousand-seed weight (g)",
    "scheme": "Scheme",
    "seed_class": "Class",
    "variety": "Variety",
    "grower": "Grower",
    "customer": "Customer",
    "contact": "Customer's contact",
    "received_on": "Date received",
    "sample_number": "Sample number",
    "sampled_on": "Date sampled",
    "sampled_by": "Sampled by",
    "condition": "Sample's condition",
    "remarks": "Remarks",
    "tsw_replicates": "Replicates of 100 seeds (g)",
    "factors": "Factors to test",
    "dehulled": "Dehulled test",
}
# The scheme's crop narrows the thousand-seed weight further.
GRAM_RANGES = {"mass_g": (0.01, 50_000), "tsw_g": (0.01, 5000)}
MASSES = (*GRAM_RANGES, "tsw_replicates")
DATES = ("received_on", "sampled_on")
# Typed in the place of a mass, this word has the balance read.
READ_THE_BALANCE = "balance"
MAX_NAME_LETTERS = 80
_MAX_TEXT_LETTERS = 200
_MAX_NOTE_LETTERS = 1000
_YES, _NO = ("yes", "y", "true", "1", "x", "dehulled"), ("no", "n", "false", "0", "")


class BalanceReading(str):
    """This text of a mass in grams was not typed, but read from the named `balance`."""

    balance = ""

    def followed_by(self, other: "BalanceReading") -> "BalanceReading":
        """Give both readings as one text, as replicates are kept."""
        both = BalanceReading(f"{self} {other}".strip())
        both.balance = other.balance
        return both


def balance_of(value: object) -> str:
    """Name the balance that a mass was read from, or nothing if it was typed."""
    return value.balance if isinstance(value, BalanceReading) else ""


def clean_text(text: str, what: str, most: int = _MAX_TEXT_LETTERS) -> str:
    """Give one line, with accents composed so that equal names compare equal and print well."""
    tidy = " ".join(unicodedata.normalize("NFC", text).split())
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in tidy):
        raise LotError(f"{what} holds a control character: {tidy!a}. Type it again.")
    if len(tidy) > most:
        raise LotError(f"{what} has {len(tidy)} characters, and {most} is the most. Shorten it.")
    return tidy


@about("reason")
def clean_reason(reason: str) -> str:
    """Tidy a typed reason, which may be longer than other texts."""
    return clean_text(reason, "The reason", _MAX_NOTE_LETTERS)


def without_gram_sign(text: str) -> str:
    """Take the `g` off a typed mass."""
    return re.sub(r"(?i)(?<=[\d\s])g$", "", text.strip())


def parse_grams(value: object, what: str) -> float:
    """Read a mass that is given as a number, or typed with or without its g."""
    text = str(value)
    try:
        number = value if isinstance(value, int | float) and not isinstance(value, bool) else None
        grams = (
            parse_number(without_gram_sign(text), "." if "." in text else None) if number is None else number
        )
    except ValueError as error:
        raise LotError(f"{what}: {error}.") from error
    if not math.isfinite(grams):
        raise LotError(f"{what}: '{text}' is not a mass. Give it in grams.")
    return float(grams)


def clean_detail(key: str, value: object) -> Any:
    """Give the value to store for a typed or given one. Nothing is None for a number or date, else ""."""
    if key not in DETAILS:
        raise LotError(f"A lot has no detail '{key}'. It has: {', '.join(DETAILS)}.")
    text = "" if value is None else str(value).strip()
    if key == "dehulled":
        if text.lower() not in (*_YES, *_NO):
            raise LotError(f"{DETAILS[key]}: '{text}' is neither yes nor no.")
        return text.lower() in _YES
    if key not in (*GRAM_RANGES, *DATES):
        return clean_text(text, DETAILS[key], _MAX_NOTE_LETTERS if key == "remarks" else _MAX_TEXT_LETTERS)
    if not text:
        return None
    if key in DATES:
        try:
            day = value if isinstance(value, date) else parse_date(text)
        except ValueError as error:
            raise LotError(f"{DETAILS[key]}: {error}.") from error
        if day > date.today():
            raise LotError(f"{DETAILS[key]}: {day} is still to come. Correct it, or the computer's clock.")
        return day
    grams = parse_grams(value, DETAILS[key])
    least, most = GRAM_RANGES[key]
    if not least <= grams <= most:
        raise LotError(
            f"{DETAILS[key]} is {grams:g}, but must be from {least:g} to {most:g}. Give it in grams."
        )
    return grams


def clean_details(details: Mapping[str, object]) -> dict[str, Any]:
    """Do the same for many. A refusal names its detail."""
    cleaned = {}
    for key, value in details.items():
        with about(key):
            cleaned[key] = clean_detail(key, value)
    return cleaned


def shown(value: object) -> str:
    """Write a detail as a person would type it."""
    if isinstance(value, bool):
        return "yes" if value else ""
    return "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
