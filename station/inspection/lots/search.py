"""Finding lots by what a person types or scans."""

import re
import unicodedata
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.tables import Lot, Report, sample_number_of
from station.inspection.lots.details import clean_text

# Unicode does not take the stroke in these letters for an accent.
_STROKED = str.maketrans("đłøħ", "dloh")
_ACCENTS = re.compile("[\u0300-\u036f]")


class Matches(NamedTuple):
    """`ids` are the matching lots', newest first. `meant` names the one lot that the words stand for."""

    ids: list[int]
    meant: str | None = None


@lru_cache(maxsize=1 << 16)
def _folded(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())).translate(_STROKED)


def search_lots(session: Session, search: str = "", unissued: bool = False) -> Matches:
    """Find the lots that have each word in their name, variety, grower, customer, or sample or report number.

    Letter case and accents do not matter, and a report that no longer holds is found too.
    """
    typed = clean_text(search, "The search")
    newest = select(Lot.id).order_by(Lot.id.desc())
    newest = newest.where(Lot.report_number.is_(None)) if unissued else newest
    if not (words := _folded(typed).split()):
        return Matches(list(session.scalars(newest)))
    numbers = defaultdict(list)
    for lot_id, number in session.execute(select(Report.lot_id, Report.number)):
        numbers[lot_id].append(number)
    ids, named, whole = [], [], []
    for lot in session.execute(
        newest.add_columns(Lot.name, Lot.sample_number, Lot.variety, Lot.grower, Lot.customer)
    ):
        sample = sample_number_of(lot.id, lot.sample_number)
        text = _folded(" ".join([lot.name, sample, lot.variety, lot.grower, lot.customer, *numbers[lot.id]]))
        if all(word in text for word in words):
            ids.append(lot.id)
            named += [lot.name] if lot.name.casefold() == typed.casefold() else []
            # The card of a lot L1 that is not on file must not open L17.
            whole += [lot.name] if set(words) <= set(text.split()) else []
    return Matches(ids, next(iter(named or (whole if len(whole) == 1 else [])), None))
