"""Screening by a model's fixed classifier, for weedy seeds or for seeds of another variety."""

from collections import Counter
from pathlib import Path
from typing import Any

from db.codes import ScreenName
from db.tables import Lot
from station.core.arrays import Array, Bools, Frame
from station.core.errors import DataError
from station.core.io.pictures import OnProblem
from station.core.kernels import Kernels
from station.core.learning.data.folders import labelled_pictures
from station.core.learning.samples import Samples
from station.core.models.model import Model, UnscaledPictureError
from station.core.models.scores import UNKNOWN
from station.core.scale import Scale
from station.inspection.records.store import Records
from station.inspection.screening.screens.contract import Judge, Scores, Screen, Seeds


class FixedModel(Screen):
    name = ScreenName.MODEL
    enough_seeds = 0
    model: Model

    def __init__(self, model: Model) -> None:
        model.require_pictures()
        self.model, self.summary = model, f"Model: {model.summary}"

    def measure(self, frame: Frame, scale: Scale | None, **options: Any) -> Kernels:
        model = self.model
        if model.manifest.length_unit == "mm" and not (scale or options.get("holder")):
            raise UnscaledPictureError(
                "it has no scanner's resolution and shows no mat, and the model takes sizes in mm. "
                "Photograph the seeds on the mat or in a holder, or give the scale."
            )
        kernels: Kernels = model.measure(frame, mm_per_px=scale, features=model.screening_features, **options)
        model.require_fit(kernels.names, kernels.length_unit, kernels.simulated)
        model.require_scale(kernels.mm_per_px)
        return kernels

    def fit(self, records: Records, lot: Lot, names: tuple[str, ...], seeds: Array) -> Judge:
        return self._judge

    def _judge(self, plate: Seeds, variety: str = "") -> Scores:
        found = self.model.judge(plate.features, variety)
        return Scores(found.flagged, found.labels, found.suspicion, variety=variety)

    def known_pictures(self, folder: Path, on_problem: OnProblem) -> dict[Path, str]:
        return {path: name for path, (name, _) in labelled_pictures(folder, on_problem).items()}

    def validate(self, known: Samples) -> Bools | None:
        return self.model.judge(known.features).flagged


class VarietyModel(FixedModel):
    """It flags what is not the lot's variety or, with none declared, not the plate's commonest."""

    def fit(self, records: Records, lot: Lot, names: tuple[str, ...], seeds: Array) -> Judge:
        declared = lot.variety and self.model.variety_class(lot.variety)
        return lambda plate: self._judge(plate, declared or self._commonest(plate))

    def _commonest(self, plate: Seeds) -> str:
        known = Counter(each for each in self.model.judge(plate.features).labels.tolist() if each != UNKNOWN)
        return max(known, key=known.__getitem__, default="")

    def known_pictures(self, folder: Path, on_problem: OnProblem) -> dict[Path, str]:
        raise DataError(
            "This model has no class 'weedy', so it cannot certify a lot. Train one with weedy seeds."
        )
