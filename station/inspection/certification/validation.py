"""Validating a screen on the lab's own known seeds. That gives the sensitivity used in the bound."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from db.people import Role
from db.tables import Validation
from db.values import KindCount
from fixtures.schemes import Scheme, load_scheme
from station.core.arrays import Bools
from station.core.errors import DataError
from station.core.io.batch import map_pictures, refuse
from station.core.io.pictures import OnProblem
from station.core.learning.data.folders import class_folders, picture_digest
from station.core.learning.samples import Samples, require_names
from station.core.models.scores import WEEDY
from station.core.progress import OnProgress, no_progress
from station.core.segmentation.holder import HolderShape
from station.inspection.certification.freshness import fresh_seeds
from station.inspection.certification.known_pictures import ValidationSeeds, join_known, measure_known
from station.inspection.certification.rules import describe_validation
from station.inspection.certification.trials import make_trial
from station.inspection.records.store import Records
from station.inspection.records.stored_models import keep_model
from station.inspection.rig.teaching_setup import read_setup
from station.inspection.screening.examining import Examiner
from station.inspection.screening.rescreening import anchor_open_lots
from station.inspection.screening.screens.contract import Screen
from station.inspection.screening.standards import standard_for
from station.inspection.screening.validated_range import crop_key


@dataclass(frozen=True)
class ValidationSet:
    """The `folder` has a sub-folder for each class. With a holder it validates tray mode, else bulk mode."""

    folder: Path
    weedy: Sequence[str] = ()
    holder: HolderShape | None = None
    mm_per_px: float | None = None
    # A scheme for the seeds' crop, if not the lab's usual one.
    scheme: Scheme | None = None


def _kind_counts(samples: Samples, flagged: Bools) -> list[KindCount]:
    weedy = samples.labels == WEEDY
    classes, flagged = samples.named_classes[weedy], flagged[weedy]
    kinds = np.unique(classes).tolist()
    return [
        KindCount(name, int(np.sum(classes == name)), int(flagged[classes == name].sum())) for name in kinds
    ]


def _require_enough(
    records: Records, screen: Screen, source: object, weedy: int, cultivated: int, left_out: int = 0
) -> None:
    standard = standard_for(screen.name)
    if not standard.has_enough(weedy, cultivated, records.lab):
        needed = " and ".join(map(str, standard.least_seeds(records.lab)))
        copies = f"Another {left_out:,} are copies of these, or training seeds. Add other {standard.things}."
        raise DataError(
            f"{source} has {weedy} {standard.weedy} and {cultivated} {standard.cultivated} "
            f"{standard.things}, and a validation needs {needed}. {copies if left_out else standard.layout}"
        )


def record_validation(
    records: Records, screen: Screen, known: ValidationSeeds, source: str, scheme: Scheme | None = None
) -> Validation:
    """Count what the screen flags, judge that by the lab's rules, and keep the result, good or bad."""
    fresh, model, standard = (
        fresh_seeds(records, screen.model, known, source),
        screen.model,
        standard_for(screen.name),
    )
    samples, left_out = fresh.samples, len(known.samples) - len(fresh.samples)
    is_weedy = samples.labels == WEEDY
    weedy, cultivated = int(is_weedy.sum()), int((~is_weedy).sum())
    _require_enough(records, screen, source, weedy, cultivated, left_out)
    screen = screen.anchored(screen.anchor_of(samples))
    screened = [screen.validate(replace(samples, features=each.features)) for each in fresh.varied]
    if screened[0] is None:
        raise DataError(
            f"The cultivated seeds in {source} are too few, or cannot be told from the model's weedy kinds, "
            "so all were flagged. Check their folders and scale, and give a variety that you test."
        )
    flags = [
        np.zeros(len(samples), bool) if found is None else found & ~each.lost
        for found, each in zip(screened, fresh.varied, strict=True)
    ]
    kinds, needless = _kind_counts(samples, flags[0]), int(flags[0][~is_weedy].sum())
    least = max(standard.least_caught, records.lab.min_sensitivity)
    validation = Validation(
        screen=screen.name,
        model_id=keep_model(records, model) if model else None,
        mode=known.mode,
        person=records.person,
        source=source,
        simulated=samples.simulated,
        weedy=weedy,
        weedy_flagged=int(flags[0][is_weedy].sum()),
        cultivated=cultivated,
        cultivated_flagged=needless,
        accepted=all(kind.sensitivity >= least for kind in kinds)
        and needless <= standard.most_flagged * cultivated,
        kinds=kinds,
        trials=[
            make_trial(each.name, each.pictures, int(caught[is_weedy].sum()), weedy)
            for each, caught in zip(fresh.varied, flags, strict=True)
        ],
        left_out=left_out,
        crop=crop_key(scheme or load_scheme(records.lab.scheme, records.home)),
        anchor=screen.anchor,
        untaught=screen.untaught(samples),
    )
    with records.db.write() as session:
        session.add(validation)
        named = model.manifest.sha256 if model else standard.screen
        records.log(session, "validated model", model=named, result=describe_validation(validation))
    if validation.accepted and validation.anchor:
        anchor_open_lots(records, screen, validation)
    return validation


def validate_screen(
    records: Records,
    screen: Screen,
    known: ValidationSet,
    on_problem: OnProblem = refuse,
    on_progress: OnProgress = no_progress,
) -> Validation:
    """Measure the known seeds as a lot's are measured, and record the screen's validation on them."""
    records.require(Role.ANALYST)
    folder, setup = known.folder, read_setup(known.folder)
    if known.weedy and folder.is_dir():
        require_names(folder, class_folders(folder), known.weedy)
    classes = screen.known_pictures(folder, on_problem)
    examiner = Examiner(
        screen, setup.holder if setup else known.holder, (setup and setup.mm_per_px) or known.mm_per_px
    )
    measure = partial(measure_known, examiner, origin=setup.origin if setup else None)
    measured = dict(map_pictures(measure, list(classes), on_problem, on_progress))
    if not measured:
        _require_enough(records, screen, folder, 0, 0)
    taught = screen.model.manifest.weedy_from if screen.model else ()
    weedy = known.weedy or (*taught, *(setup.weedy if setup else ()))
    seeds = join_known(list(measured.values()), [classes[path] for path in measured], weedy)
    samples = replace(seeds.samples, picture_digests=tuple(map(picture_digest, measured)))
    return record_validation(
        records, screen, replace(seeds, samples=samples), str(folder.absolute()), known.scheme
    )
