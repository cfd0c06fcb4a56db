"""The review queue and the analyst's decisions. Only a seed confirmed here counts against a lot."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from db import queries
from db.codes import Decision, Place, ReviewReason
from db.queries import IS_DECISION
from db.tables import Kernel, Lot, ReviewStep, Tray
from station.common.errors import about
from station.inspection.actions import Action
from station.inspection.lots.details import clean_reason, clean_text
from station.inspection.lots.factors import require_category
from station.inspection.lots.register import find_lot, unfrozen_lot
from station.inspection.records.store import LotError, ReasonNeeded, Records
from station.inspection.review.dishes import dishes_of, put_back
from station.inspection.review.slips import ask_if_uncounted

NO_FINDS = (Decision.CULTIVATED, Decision.OTHER, Decision.PICKED)
_UNDOABLE = ("decision", "weedy_seeds", "found_seeds", "species", "aside_number")


_REMARKS: dict[ReviewReason | None, str] = {
    ReviewReason.STACKED: "on or under another seed: look at both",
    ReviewReason.RIM: "on a rim or print",
    ReviewReason.OUTLINE: "outline not sure",
}


@dataclass(frozen=True)
class Suspect:
    """A suspect holds nothing of the model's view, so that spot checks stay blind."""

    id: int
    lot_id: int
    tray: int
    number: int
    place: Place
    box: tuple[int, int, int, int]
    centroid: tuple[float, float]
    seeds: int
    unreadable: str
    aside_number: int | None
    decision: Decision | None
    crops_file: str
    picture_file: str
    frame_px: tuple[int, int]
    mm_per_px: float | None
    # The length and the width, in mm if the picture has a scale.
    size: tuple[float, float]
    colour: tuple[float, float, float]
    # In the unit of `size`.
    awn: float = 0.0
    doubt: ReviewReason | None = None
    species: str = ""

    @property
    def is_find(self) -> bool:
        """Tell whether it is confirmed as something that a factor counts."""
        return self.decision not in (None, *NO_FINDS)

    @property
    def remarks(self) -> list[str]:
        """List what is plain to see about the object, without holding it against its lot."""
        unreadable = f"{self.unreadable}, about {self.seeds} seeds" if self.seeds > 1 else self.unreadable
        awn = (
            f"awn of {self.awn:.0f} {'mm' if self.mm_per_px else 'px'}" if self.awn > self.size[0] / 4 else ""
        )
        return [each for each in (unreadable, awn, _REMARKS.get(self.doubt, "")) if each]

    @classmethod
    def of(cls, kernel: Kernel, tray: Tray) -> "Suspect":
        """Describe a stored kernel for the analyst."""
        scale = tray.mm_per_px or 1.0
        return cls(
            id=kernel.id,
            lot_id=tray.lot_id,
            tray=tray.number,
            number=kernel.number,
            place=kernel.place,
            box=(kernel.left, kernel.top, kernel.width, kernel.height),
            centroid=(kernel.x, kernel.y),
            seeds=kernel.seeds,
            unreadable="" if kernel.status == "ok" else kernel.status,
            aside_number=kernel.aside_number,
            decision=kernel.decision,
            crops_file=tray.crops_file,
            picture_file=tray.picture_file,
            frame_px=(tray.width_px, tray.height_px),
            mm_per_px=tray.mm_per_px,
            size=(kernel.length_px * scale, kernel.width_px * scale),
            colour=(kernel.red, kernel.green, kernel.blue),
            awn=(kernel.awn_px or 0.0) * scale,
            doubt=kernel.doubt,
            species=kernel.species,
        )


def _reviewed(lot: Lot, decided: bool = False) -> Any:
    query = queries.select_kernels(lot, Kernel, Tray).where(Kernel.review.is_not(None))
    return query if decided else query.where(Tray.waiting > 0, Kernel.decision.is_(None))


def queue(
    records: Records, lot: str, tray: int | None = None, set_aside: bool = True, decided: bool = False
) -> list[Suspect]:
    """List the seeds that wait, in the order in which they lie. `set_aside` and `decided` keep those in."""
    with records.db.read() as session:
        query = _reviewed(find_lot(session, lot), decided)
        if tray is not None:
            query = query.where(Tray.number == tray)
        if not set_aside:
            query = query.where(Kernel.aside_number.is_(None))
        return [Suspect.of(*row) for row in session.execute(query)]


@about("seed")
def find_seed(records: Records, lot: str, tray: int, which: str) -> Suspect:
    """Find any seed of a plate, flagged or not, by its object number or as `well 7`."""
    which = " ".join(which.lower().replace("well", "well ").split())
    with records.db.read() as session:
        query = queries.select_kernels(find_lot(session, lot), Kernel, Tray).where(Tray.number == tray)
        named = Kernel.number == int(which) if which.isdecimal() else func.lower(Kernel.place) == which
        found = [Suspect.of(*row) for row in session.execute(query.where(named))]
    if len(found) != 1:
        fault = f"'{which}' does not name one seed on plate {tray} of lot {lot}."
        if not found:
            raise LotError(f"{fault} See the seeds that wait.", Action.REVIEW)
        raise LotError(f"{fault} Name one of its objects: {', '.join(str(each.number) for each in found)}.")
    return found[0]


def _open_seed(session: Session, kernel_id: int) -> tuple[Lot, Tray, Kernel]:
    row = session.execute(
        select(Lot.name, Tray, Kernel).select_from(Kernel).join(Tray).join(Lot).where(Kernel.id == kernel_id)
    ).first()
    if row is None or row[1].void_reason is not None:
        raise LotError("That seed's plate is void or not on file. Open the review again.")
    return unfrozen_lot(session, row[0]), row[1], row[2]


def _change(
    records: Records,
    session: Session,
    seed: tuple[Lot, Tray, Kernel],
    action: str,
    reason: str = "",
    **values: Any,
) -> None:
    lot, tray, kernel = seed
    changes = {
        key: [getattr(kernel, key), value] for key, value in values.items() if value != getattr(kernel, key)
    }
    for key, value in values.items():
        setattr(kernel, key, value)
    where = {"tray": tray.number, "seed": kernel.number, "place": kernel.place}
    records.log(session, action, lot.name, **where, changes=changes, **({"reason": reason} if reason else {}))


def _step(
    records: Records,
    session: Session,
    seed: tuple[Lot, Tray, Kernel],
    step: str,
    batch: int | None = None,
    reason: str = "",
    **values: Any,
) -> None:
    """Take one step. The caller of a `batch` of them counts the plates again, once."""
    lot, tray, kernel = seed
    if kernel.decision is Decision.PICKED:
        raise LotError("That seed lies in a dish, and is counted when the dish is peeled.", Action.PEEL)
    before = {key: getattr(kernel, key) for key in _UNDOABLE}
    session.add(
        ReviewStep(
            lot_id=lot.id, kernel_id=kernel.id, person=records.person, step=step, before=before, batch=batch
        )
    )
    action = "decided" if "decision" in values else step
    _change(records, session, seed, action, reason, **values)
    if batch is None:
        queries.recount(session, lot, tray)


def decide(
    records: Records,
    kernel_id: int,
    decision: Decision,
    seeds: int = 1,
    species: str = "",
    reason: str = "",
    sure: bool = False,
) -> None:
    """Put an object into a category. `seeds` is how many of a clump's seeds belong there.

    Taking back a find needs a `reason`, which the report prints. Repeating one's own decision is no step,
    and a species that is on file stays unless another is given.
    """
    decision, species = Decision(decision), clean_text(species, "The species")
    if species and decision not in (Decision.WEED_SEED, Decision.OTHER_CROP):
        raise LotError("Only a weed seed or the seed of another crop takes a species. Leave it out.")
    with records.db.write() as session:
        seed = lot, tray, kernel = _open_seed(session, kernel_id)
        require_category(lot, decision)
        # The count of seeds in a clump is an estimate, which the analyst may find too low.
        most = 1 if kernel.status == "ok" else 2 * max(1, kernel.seeds)
        weedy, found = decision is Decision.WEEDY, decision not in queries.COUNTED_APART
        if (weedy or found) and not 1 <= seeds <= most:
            kind = "weedy" if weedy else "such"
            raise LotError(f"This object can hold from 1 to {most} {kind} seeds, not {seeds}.", field="seeds")
        finds, reason = kernel.weedy_seeds + kernel.found_seeds, clean_reason(reason)
        if finds and (decision is not kernel.decision or seeds < finds) and not reason:
            raise ReasonNeeded(
                f"The seed at {kernel.place} is confirmed as {kernel.decision}. Changing that needs a "
                "reason, which the report prints. Undoing your own last step needs none."
            )
        counts = {"weedy_seeds": seeds if weedy else 0, "found_seeds": seeds if found else 0}
        species = species or (kernel.species if decision is kernel.decision else "")
        values = {"decision": decision, "species": species, **counts}
        # A colleague's word is a step of its own: the seed's first analyst may then sign.
        latest = select(ReviewStep.person).filter_by(kernel_id=kernel.id, undone=False).where(IS_DECISION)
        own = session.scalar(latest.order_by(ReviewStep.id.desc()).limit(1)) == records.person
        if own and all(getattr(kernel, key) == value for key, value in values.items()):
            return
        if not sure and kernel.decision not in (decision, Decision.PICKED):
            where = f"The seed at {kernel.place} of plate {tray.number}"
            ask_if_uncounted(session, lot, tray, [kernel], {decision: 1}, where)
        _step(records, session, seed, decision, None, reason, **values)


def clear(records: Records, lot: str, kernel_ids: Sequence[int]) -> int:
    """Decide as cultivated those of these seeds that still wait, as one step, and tell how many they were.

    What anyone has decided meanwhile stays as it is.
    """
    with records.db.write() as session:
        found = unfrozen_lot(session, lot)
        batch = 1 + (session.scalar(select(func.max(ReviewStep.id))) or 0)
        rows = session.execute(_reviewed(found).where(Kernel.id.in_(kernel_ids))).all()
        for kernel, tray in rows:
            _step(
                records,
                session,
                (found, tray, kernel),
                Decision.CULTIVATED,
                batch,
                decision=Decision.CULTIVATED,
            )
        for tray in {tray for _, tray in rows}:
            queries.recount(session, found, tray)
    return len(rows)


def set_aside(records: Records, kernel_id: int) -> int:
    """Give a seed the lot's next holder number, to be decided once its plate is gone."""
    with records.db.write() as session:
        seed = lot, _, kernel = _open_seed(session, kernel_id)
        if kernel.aside_number is not None:
            return kernel.aside_number
        highest = select(func.max(Kernel.aside_number)).join(Tray).where(Tray.lot_id == lot.id)
        number = 1 + (session.scalar(highest.where(Kernel.review.is_not(None))) or 0)
        _step(records, session, seed, "set aside", aside_number=number)
        return number


class Undone(NamedTuple):
    """This was taken back. `seed` is the step's first seed as it now is, or None if there was no step."""

    seed: Suspect | None
    said: str


def _last_steps(records: Records, session: Session, lot: Lot) -> tuple[list[ReviewStep], str]:
    """Give this person's last step or batch on which no other step rests, and why any later one stays."""
    standing = select(ReviewStep).filter_by(lot_id=lot.id, undone=False).order_by(ReviewStep.id.desc())
    own = (
        standing.join(Kernel)
        .join(Tray)
        .where(ReviewStep.person == records.person, Tray.void_reason.is_(None))
    )
    latest = (
        select(func.max(ReviewStep.id)).filter_by(lot_id=lot.id, undone=False).group_by(ReviewStep.kernel_id)
    )
    peeled = {dish.kernel_ids[0]: dish for dish, _ in dishes_of(session, lot) if dish.counts is not None}
    free = own.where(ReviewStep.id.in_(latest), ReviewStep.kernel_id.not_in(peeled))
    steps, last = list(session.scalars(free.limit(1))), session.scalar(own.limit(1))
    if steps and steps[0].batch:
        steps = list(session.scalars(free.where(ReviewStep.batch == steps[0].batch)))
    if last is None or (steps and (last is steps[0] or (last.batch and last.batch == steps[0].batch))):
        return steps, ""
    if dish := peeled.get(last.kernel_id):
        return steps, f"Dish {dish.number} is peeled, so its pick stays. It can be counted again."
    later = session.scalars(standing.where(ReviewStep.kernel_id == last.kernel_id).limit(1)).one()
    place = session.get_one(Kernel, last.kernel_id).place
    return steps, f"{later.person} has since reviewed the seed at {place}, so that stays."


def undo(records: Records, lot: str) -> Undone:
    """Take back this person's last step in the lot that can be taken back. The audit trail keeps both."""
    with records.db.write() as session:
        found, trays, dish = unfrozen_lot(session, lot), set(), None
        steps, stays = _last_steps(records, session, found)
        if not steps:
            return Undone(None, f"{records.person} has no step to undo in this lot. {stays}".strip())
        for step in steps:
            step.undone = True
            kernel = session.get_one(Kernel, step.kernel_id)
            trays.add(tray := session.get_one(Tray, kernel.tray_id))
            if step.step == Decision.PICKED:
                dish = put_back(records, session, found, kernel)
            else:
                before = {key: value for key, value in step.before.items() if key in _UNDOABLE}
                _change(records, session, (found, tray, kernel), "undid", **before)
        for each in trays:
            queries.recount(session, found, each)
        # What was kept as JSON is read back with its types.
        session.refresh(kernel)
        if dish:
            what = f"the pick of dish {dish.number}. Its seeds wait again on plate {tray.number}"
        elif len(steps) > 1:
            what = f"the clearing of {len(steps):,} seeds, which wait again"
        else:
            was, now = (each.replace("_", " ") for each in (step.step, kernel.decision or "undecided"))
            what = f"'{was}' for seed {tray.number}:{kernel.number} ({kernel.place}), which is now {now}"
        return Undone(Suspect.of(kernel, tray), f"Took back {what}. {stays}".strip())
