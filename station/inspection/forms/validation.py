"""The forms that validate a screen on known seeds."""

import shutil
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from db.codes import ScreenName
from db.tables import Lot
from fixtures.schemes import load_scheme
from fixtures.toml_files import list_named
from station.common.errors import StationError, about
from station.core.io.batch import map_pictures, refuse
from station.core.io.pictures import find_pictures, require_mat
from station.core.models.model import Model
from station.core.progress import OnProgress
from station.inspection.forms.form import Done, Field, Form, Kind, comma_list, with_problems
from station.inspection.lots.factors import scheme_of
from station.inspection.lots.methods import method_of
from station.inspection.records.store import Records
from station.inspection.rig.teaching_setup import TEACHING_FOLDER
from station.inspection.screening.screens.choosing import screen_for, screen_of
from station.inspection.screening.screens.contract import Screen
from station.inspection.screening.screens.dehulled import DehulledTest
from station.inspection.screening.standards import standard_for
from station.inspection.teaching.known_seeds import TeachingSet, list_sets
from station.inspection.workstation import Workstation


def _validated(records: Records, screen: Screen, on_progress: OnProgress, *known: Any) -> Done:
    """`known` makes the `ValidationSet`. Its module is slow to load, so a form does not wait for it."""
    from station.inspection.certification.rules import describe_validation
    from station.inspection.certification.validation import ValidationSet, validate_screen

    def validate(on_problem: Callable[[object], None]) -> tuple[bool, str]:
        result = validate_screen(records, screen, ValidationSet(*known), on_problem, on_progress)
        return result.accepted, describe_validation(result)

    return with_problems(validate)


def known_kernels_form(records: Records, on_progress: OnProgress) -> Form[Done]:
    """Ask for photos of red and of white kernels on the mat, and validate the dehulled test on them."""
    screen = DehulledTest()

    def validate(**photos: Path) -> Done:
        for kind, folder in photos.items():
            with about(kind):
                for _ in map_pictures(require_mat, find_pictures([folder], refuse), refuse, on_progress):
                    pass
        # The validation names this folder as its source, so the photos stay.
        kept = records.home / TEACHING_FOLDER / f"known kernels {datetime.now():%Y-%m-%d %H%M%S}"
        for kind, folder in photos.items():
            shutil.copytree(folder, kept / kind, dirs_exist_ok=True)
        return _validated(records, screen, on_progress, kept)

    red, white = standard_for(screen.name).least_seeds(records.lab)
    fields = [
        Field("red", "Photos of the red kernels", kind=Kind.PHOTOS, required=True),
        Field("white", "Photos of the kernels that are not red", kind=Kind.PHOTOS, required=True),
    ]
    text = (
        f"Lay at least {red} kernels that you know to be red on the blue mat, and photograph the whole "
        f"sheet. Then do the same with at least {white} that are not red. Use the phone and lamps that you "
        "will use for lots."
    )
    return Form("Validate the dehulled test", fields, validate, "Validate", text)


def model_validation_form(records: Records, model: Model, on_progress: OnProgress) -> Form[Done]:
    """Ask for a set of known seeds and a crop's scheme, and validate a model on them."""
    if not (sets := list_sets(records)):
        raise StationError("There is no set of known seeds. Start one, and add photos of seeds to it.")

    def validate(name: str, scheme: str) -> Done:
        folder, terms = TeachingSet(records, name).folder, load_scheme(scheme, records.home)
        return _validated(records, screen_of(model), on_progress, folder, (), None, None, terms)

    least, _ = standard_for(ScreenName.MODEL).least_seeds(records.lab)
    fields = [
        Field("name", "Set of known seeds", choices=sets),
        Field(
            "scheme",
            "A scheme for their crop",
            records.lab.scheme,
            sorted(list_named("schemes", records.home)),
        ),
    ]
    text = (
        f"The set needs at least {least} weedy and {least} cultivated seeds that the library was not built "
        f"from. The screen must catch {records.lab.min_sensitivity:.0%} of each weedy kind."
    )
    return Form("Validate the library", fields, validate, "Validate", text)


def validation_form(station: Workstation, lot: Lot, on_progress: OnProgress) -> Form[Done]:
    """Ask for known seeds, and validate on them the screen that this station gives the lot."""
    station.load_model()
    if method_of(lot).in_hull and not station.model:
        raise StationError("The station has no model to validate. Teach one first.")
    records, screen = station.records, screen_for(lot, usual=station.model)
    sets = {path.name: path for path in sorted((records.home / TEACHING_FOLDER).glob("*")) if path.is_dir()}

    def submit(folder: Path, weedy: list[str]) -> Done:
        folder = next(
            (path for name, path in sets.items() if name.casefold() == str(folder).casefold()), folder
        )
        return _validated(
            records, screen, on_progress, folder, weedy, station.holder, station.rig.mm_per_px, scheme_of(lot)
        )

    rules = standard_for(screen.name)
    weedy, cultivated = rules.least_seeds(records.lab)
    text = (
        f"1. Take at least {weedy} {rules.weedy} and {cultivated} {rules.cultivated} {rules.things} of "
        f"{scheme_of(lot).crop.name} that the lab has identified, and that no model was taught on.\n"
        "2. On the Teach screen, capture them into a new set as weedy and cultivated, as lots are captured.\n"
        f"3. Name that set here, or a folder with sub-folders {rules.weedy} and {rules.cultivated}. The "
        f"{rules.screen} must catch {max(rules.least_caught, records.lab.min_sensitivity):.0%} of the "
        f"{rules.weedy}.\n\n{screen.summary}"
    )
    fields = [
        Field("folder", "Set, or folder of classes", hint=", ".join(sets), kind=Kind.PATH, required=True),
        Field("weedy", "Weedy classes", hint="weedy", read=comma_list),
    ]
    form = Form(f"Validate the {rules.screen}", fields, submit, "Validate", text)
    return form if screen.model else form.given(weedy=[])
