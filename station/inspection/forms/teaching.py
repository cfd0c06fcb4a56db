"""The forms for teaching: a set of known seeds, a class in it, the options of a fit, and the model to use."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from fixtures.holders import Holder, load_holder
from station.common.errors import StationError, about
from station.core.errors import DataError, PictureError
from station.core.io.batch import map_pictures
from station.core.io.pictures import find_pictures, require_mat
from station.core.models.file import kept_models
from station.core.models.library import find_model
from station.core.models.model import load_model
from station.core.models.recipes import BEST
from station.core.models.scores import CULTIVATED, WEEDY
from station.core.models.weedy_rice import WEEDY_RICE
from station.core.progress import OnProgress
from station.inspection.forms.form import Done, Field, Form, Kind, comma_list, with_problems, yes_or_no
from station.inspection.records.store import Records
from station.inspection.teaching.known_seeds import (
    USUAL_CHOICES,
    KnownFolder,
    SeedClass,
    TeachingChoices,
    TeachingSet,
    list_sets,
)
from station.inspection.workstation import Workstation

_USUAL, _SCANNED = "default", "scanned"
_NOTE = Field("note", "Note", hint="the rig, the light, the season")
_OF_FEATURES = (
    "rgb and mono are the paper's features, and give a fixed model. The others screen against each lot."
)


def set_form(records: Records, name: str) -> Form[TeachingSet]:
    """Ask for the set of known seeds to work on."""
    text = f"Name a new set, or one of: {', '.join(list_sets(records)) or 'none yet'}."
    return Form("Set", [Field("name", "Set", name)], lambda name: TeachingSet(records, name), "Open", text)


def class_form(known: TeachingSet) -> Form[SeedClass]:
    """Ask for the variety or the weedy kind that the next plates hold."""
    text = (
        "Name each kind of weedy seed, such as red or black hull: a report gives the catch of each. "
        f"The set has: {', '.join(known.counts()) or 'no class yet'}."
    )
    fields = [Field("name", "Name", required=True), Field("side", "It is", choices=(WEEDY, CULTIVATED))]
    return Form("Class", fields, lambda name, side: known.seed_class(name, side == WEEDY), "Use", text)


def photos_form(known: TeachingSet, on_progress: OnProgress, name: str = "") -> Form[Done]:
    """Ask for a class and for photos of it on the mat, and add them to a set."""
    asking = class_form(known)

    def add(name: str, side: str, photos: Path) -> Done:
        with about("name"):
            seed_class = asking.act(name=name, side=side)

        def read(on_problem: Callable[[object], None]) -> tuple[bool, str]:
            paths, seeds = find_pictures([photos], on_problem), 0
            for path, photo in map_pictures(require_mat, paths, on_problem, on_progress):
                try:
                    seeds += int(known.add_photo(photo, seed_class).kernels.readable.sum())
                except (PictureError, DataError) as error:
                    on_problem(f"{path}: {error}")
            return True, f"Added {seeds:,} seeds of {seed_class.name}."

        return with_problems(read)

    label, side = asking.fields
    # A variety that is taught as weedy, or the reverse, spoils the library, so neither is a default.
    known_side = "" if name not in known.counts() else WEEDY if name in known.weedy_classes() else CULTIVATED
    fields = [
        replace(label, label="Kind or variety", default=name, hint="such as black hull, or IR64"),
        replace(side, default=known_side, choices=("", *side.choices), required=True),
        Field("photos", "Photos", kind=Kind.PHOTOS, required=True),
    ]
    text = (
        "Each photo shows the whole mat, with seeds of this one kind alone. Put no seed into two photos. "
        "A library needs two photos or more of each kind."
    )
    return Form(f"Add photos to the set '{known.name}'", fields, add, "Add", text)


def take_out_form(known: TeachingSet) -> Form[str]:
    """Confirm that a set's last plate is to go."""
    form = Form(
        f"Take the last plate out of the set '{known.name}'?",
        [],
        known.remove_last,
        "Take out",
        "Its picture is deleted.",
    )
    return form.then(lambda label: f"The last plate ({label}) is out of the set.")


def library_form(station: Workstation, known: TeachingSet, on_progress: OnProgress) -> Form[Done]:
    """Build a library from a set, and keep it. A station that has none takes it up."""

    def build(**choices: Any) -> Done:
        def fit(on_problem: Callable[[object], None]) -> tuple[bool, str]:
            model = known.fit(TeachingChoices(**choices), on_progress, on_problem)
            if station.settings.model:
                station.keep(model, known.name)
            else:
                station.adopt(model, known.name)
            return True, f"The library is built. Validate it on other known seeds.\n{model.summary}"

        return with_problems(fit)

    fields = [Field("features", "Features", choices=list(WEEDY_RICE.feature_sets)), _SENSITIVITY, _NOTE]
    return Form(f"Build a library from the set '{known.name}'", fields, build, "Build", _OF_FEATURES)


def model_form(station: Workstation) -> Form[None]:
    """Ask for the model that the station is to use."""
    home = station.records.home

    def adopt(model: Path | None) -> None:
        if model:
            path = find_model(home, model)
            station.adopt(load_model(path), path.stem)
        else:
            station.adopt(None)

    text = (
        "Give a model's file, the name of a kept one, or nothing to work with no model. "
        f"Kept: {', '.join(kept_models(home)) or 'none'}."
    )
    field = Field("model", "Model", Path(station.settings.model).stem, kind=Kind.PATH)
    return Form("Load a model", [field], adopt, "Use", text)


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def _sensitivity(text: str) -> float:
    if not 50 <= (percent := _number(text.removesuffix("%"))) < 100:
        raise StationError("Give the sensitivity as a percentage from 50 up to, but not reaching, 100.")
    return percent / 100


_SENSITIVITY = Field(
    "sensitivity", "Sensitivity, %", f"{100 * USUAL_CHOICES.sensitivity:g}", read=_sensitivity
)


def _folder(folder: Path | None, weedy: list[str], scale: str, holder: Holder | None) -> KnownFolder | None:
    from station.core.learning.data.folders import class_names
    from station.core.learning.samples import require_names

    if folder is None:
        if weedy or scale or holder:
            raise StationError("The set has its own classes, scale and holder. Clear them, or give a folder.")
        return None
    classes = class_names(folder)
    with about("weedy"):
        require_names(folder, classes, weedy)
    scanned = scale.casefold() == _SCANNED
    mm_per_px = _number(scale) if scale and not scanned else None
    if mm_per_px is not None and not 0 < mm_per_px < math.inf:
        raise StationError(
            f"Give the scale in mm a pixel, such as 0.1, or as the word {_SCANNED}.", field="scale"
        )
    return KnownFolder(folder.absolute(), weedy, holder, mm_per_px, scanned)


def options_form(home: Path) -> Form[TeachingChoices]:
    """Ask for the options of a fit. Making the form loads scikit-learn."""
    from station.core.learning.classifiers import CLASSIFIERS

    def choose(
        features: str, classifier: str, tune: bool, sensitivity: float, note: str, **of: Any
    ) -> TeachingChoices:
        with about("folder"):
            folder = _folder(**of)
        return TeachingChoices(
            features, None if classifier == _USUAL else classifier, tune, sensitivity, note, folder
        )

    def holder(name: str) -> Holder | None:
        return load_holder(name, home) if name else None

    fields = [
        Field("features", "Features", choices=list(WEEDY_RICE.feature_sets)),
        Field("classifier", "Classifier", choices=[_USUAL, BEST, *CLASSIFIERS]),
        yes_or_no("tune", "Search its settings"),
        _SENSITIVITY,
        _NOTE,
        Field("folder", "Folder of classes", hint="in place of the set", kind=Kind.PATH),
        Field("weedy", "Its weedy classes", hint="red, black", read=comma_list),
        Field("scale", "Its mm a pixel", hint=f"0.1, or {_SCANNED}"),
        Field("holder", "Its holder", hint="empty for loose seeds", read=holder),
    ]
    return Form("Fit a model", fields, choose, "Fit", _OF_FEATURES)
