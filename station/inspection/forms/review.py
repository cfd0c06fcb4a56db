"""The analyst's forms: finding and deciding a seed, and picking and peeling a dish."""

from functools import partial

from db.codes import Decision
from db.values import PeelPicture
from station.inspection.forms.form import Field, Form, Kind, typed_path
from station.inspection.lots.factors import CATEGORIES, WITH_SPECIES, categories_of, parse_count
from station.inspection.lots.register import get_lot
from station.inspection.records.store import ReasonNeeded, Records
from station.inspection.review import decisions, dishes, picking
from station.inspection.review.decisions import Suspect

_DISHES_LISTED = 8


def decision_fields(seed: Suspect, decision: Decision) -> list[Field]:
    """List what must be asked before a seed is so decided. For most it is nothing."""
    fields = []
    if seed.seeds > 1 and decision not in (Decision.CULTIVATED, Decision.OTHER):
        label = f"{'Weedy' if decision is Decision.WEEDY else 'Such'} seeds among them"
        fields.append(Field("seeds", label, "1", kind=Kind.COUNT, required=True))
    if decision in WITH_SPECIES:
        on_file = seed.species if decision is seed.decision else ""
        fields.append(Field("species", "Species", on_file, hint="if you know it"))
    if seed.is_find and (fields or decision is not seed.decision):
        fields.append(Field("reason", "Reason"))
    return fields


def decision_form(records: Records, seed: Suspect, decision: Decision) -> Form[None]:
    """Decide a seed. One with no fields need not be shown."""
    fields = decision_fields(seed, decision)
    texts = {
        "seeds": f"About {seed.seeds} seeds lie together here.",
        "reason": "This seed is confirmed. The report prints why that is changed.",
    }
    text = " ".join(texts[field.key] for field in fields if field.key in texts)
    title = "Change a find?" if seed.is_find else "How many?" if text else "Which species?"
    title = title if fields else "Are you sure?"
    which = f"The seed at {seed.place} of plate {seed.tray} is to be '{CATEGORIES[decision].label}'."
    text = f"{which} {text}".strip()
    return Form(
        title, fields, partial(decisions.decide, records, seed.id, decision), "OK", text, asks_again=True
    )


def seed_form(records: Records, lot: str) -> Form[str]:
    """Ask for any seed of the lot, and decide it."""

    def decide(tray: int, seed: str, decision: Decision, reason: str, sure: bool) -> str:
        found = decisions.find_seed(records, lot, tray, seed)
        decisions.decide(records, found.id, decision, reason=reason, sure=sure)
        return f"Plate {found.tray}, {found.place} is now {decision}."

    choices = [each.decision.value for each in categories_of(get_lot(records, lot))]
    fields = [
        Field("tray", "Plate", kind=Kind.COUNT, required=True),
        Field("seed", "Seed", hint="well 7, or its number in the picture", required=True),
        Field("decision", "Decision", choices=choices, read=Decision),
        Field("reason", "Reason", hint="needed to change a find"),
    ]
    return Form("Decide a seed", fields, decide, asks_again=True)


def find_form(records: Records, lot: str, tray: int | None = None) -> Form[list[Suspect]]:
    """Ask for a place, and give the seeds that lie there."""
    fields = [
        Field("tray", "Plate", str(tray or ""), kind=Kind.COUNT, required=True),
        Field("seed", "Seed", hint="such as C3, C4 12 7, well 7, or its number", required=True),
    ]
    text = "Any seed can be decided, flagged or not."
    return Form(
        "Find a seed", fields, lambda tray, seed: picking.seeds_at(records, lot, tray, seed), "OK", text
    )


def pick_form(records: Records, lot: str, tray: int) -> Form[str]:
    """Ask for one confirmation that a picture's suspects all lie in a dish."""
    waiting = dishes.to_pick(records, lot, tray)

    def pick(seeds: int) -> str:
        dish = dishes.pick(records, lot, tray, seeds)
        return f"Dish {dish.number} holds {seeds:,} seeds. Peel them when you like."

    text = f"Pick the {waiting:,} seeds that wait on plate {tray} into an empty dish. Are they all in it?"
    told = Field("seeds", "Seeds", str(waiting), kind=Kind.HIDDEN, read=parse_count)
    return Form("Pick into a dish", [told], pick, "Picked", text)


def peel_form(records: Records, lot: str, dish: int | None = None) -> Form[str]:
    """Ask what the peel of a dish found."""
    known = [each for each in dishes.list_dishes(records, lot) if dish in (None, each.number)]
    # With none open, it is the latest count that is likeliest to need correcting.
    likely = [each for each in known if each.fault] or known[::-1]

    def counted(entered: str) -> PeelPicture:
        from station.inspection.screening.peels import count_peeled

        return count_peeled(records, lot, typed_path(entered))

    def record(dish: int, note: str, picture: PeelPicture | None, reason: str, **seeds: int | None) -> str:
        counts = {Decision(key): number for key, number in seeds.items() if number is not None}
        peeled = dishes.record_peel(records, lot, dish, dishes.Peel(counts, note, picture, reason))
        if peeled.fault:
            raise ReasonNeeded(f"{peeled.fault} That is on file. Count again, and give a reason.")
        return dishes.describe_dish(peeled)

    fields = [
        *(
            Field(each, dishes.BRAN_WORDS.get(each, CATEGORIES[each].label).capitalize(), kind=Kind.COUNT)
            for each in dishes.peel_categories(get_lot(records, lot))
        ),
        Field("note", "Note"),
        Field(
            "picture",
            "Picture of the kernels",
            hint="if you wish it counted",
            kind=Kind.FILE,
            read=lambda entered: counted(entered) if entered else None,
        ),
        Field("dish", "Dish", str(likely[0].number) if likely else "", kind=Kind.COUNT, required=True),
        Field("reason", "Reason", hint="only for a second count"),
    ]
    listed = ", ".join(
        f"{each.number} ({dishes.describe_counts(each.counts) if each.counts else 'not peeled'}, "
        f"of {len(each.kernel_ids):,})"
        for each in likely[:_DISHES_LISTED]
    )
    form = Form(
        f"Peel dish {dish}" if dish else "Peel a dish",
        fields,
        record,
        "Record",
        f"{'Dish' if len(likely) == 1 else 'Dishes:'} {listed or 'none'}.",
    )
    return form.given(dish=dish) if dish else form
