"""From a picture to the facts of a plate. Nothing here touches the records, so it can run on any machine."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from db.codes import Mode, Place, ReviewReason
from db.values import Imaging
from station.core.arrays import Array, Bools, Frame
from station.core.compute.cores import meanwhile
from station.core.errors import PictureError, SceneError
from station.core.findings import SCENERY_NAMES, SceneryKind
from station.core.io.pictures import Picture
from station.core.kernels import Kernels
from station.core.mat.reading import MatReading
from station.core.scale import Scale, ScaleSource, best_scale
from station.core.seed_prints import seed_prints
from station.core.segmentation.holder import HolderShape
from station.inspection.lots.grid import grid_place
from station.inspection.lots.unused_files import file_sha256, source_of
from station.inspection.records import crops
from station.inspection.rig.imaging import measure_imaging, origin_of, setup_on
from station.inspection.screening.likeness import LIKENESS, TELLING_SEEDS, Likeness
from station.inspection.screening.screens.contract import Screen, Seeds

_OUTLINE_TOLERANCE_PX = 1.5
_MANY_STACKED, _NAMED_PLACES = 10, 8


@dataclass(frozen=True)
class Offer:
    """A picture as a file or a camera offers it. On the mat, `frame` is the corrected field."""

    frame: Array
    simulated: bool = False
    scale: Scale | None = None
    mat: MatReading | None = None
    # A second shot of the same seeds, to take the outlines from.
    outline: Array | None = None
    file: Path | None = None
    # What the records call the file, if not by its path.
    name: str = ""

    @classmethod
    def of(cls, picture: Picture, name: str = "") -> "Offer":
        """Offer a decoded file."""
        return cls(picture.frame, picture.simulated, picture.scale, picture.mat, None, picture.path, name)


@dataclass(frozen=True)
class PlateFacts:
    """These columns of a plate's row come from its picture alone."""

    mode: Mode
    fragments: int
    source: str
    sha256: str
    setup: dict[str, str]
    notes: list[str]
    scenery: list[dict[str, Any]]
    length_mm: float | None
    width_mm: float | None
    mat: str | None


@dataclass(frozen=True)
class Plate:
    """A picture is measured and encoded, but neither judged nor stored."""

    facts: PlateFacts
    imaging: Imaging
    # The columns of each object's row. `seeds` are those of the rows `legible`.
    kernels: list[dict[str, Any]]
    legible: list[int]
    seeds: Seeds
    units: tuple[str, ...]
    likeness: Likeness
    simulated: bool
    overview_jpeg: bytes
    crops_zip: bytes
    stacked_note: str
    # The lot that its card names, if it shows one.
    card: str


@dataclass(frozen=True)
class Examiner:
    """It measures a lot's pictures, and a validation's alike. `setup` is what the report says of the rig."""

    screen: Screen
    holder: HolderShape | None = None
    mm_per_px: float | None = None
    setup: Mapping[str, str] = field(default_factory=dict)

    def scale_of(self, offer: Offer) -> Scale | None:
        """Give a picture's scale, as far as it is known before its holder is found."""
        scale, model = best_scale(self.mm_per_px, offer.scale), self.screen.model
        # Only a model in mm would notice that a bare tag is wrong, by seeds of a size that it has not met.
        checked = model and model.manifest.length_unit == "mm"
        return None if scale and scale.source is ScaleSource.TAG and not checked else scale

    def measure(self, offer: Offer) -> Kernels:
        """Find a picture's objects, and measure them as the screen needs."""
        # The station's holder is set even while it works on the mat, where seeds lie loose.
        scale, holder = self.scale_of(offer), None if offer.mat else self.holder
        kernels = self.screen.measure(
            offer.frame, scale, holder=holder, outline_frame=offer.outline, simulated=offer.simulated
        )
        return replace(kernels, scale=best_scale(scale, kernels.scale), mat=offer.mat or kernels.mat)

    def examine(self, offer: Offer, measured: Kernels | None = None) -> Plate:
        """Make a plate of a picture, which may be `measured` already."""
        kernels = self.measure(offer) if measured is None else measured
        if not len(kernels):
            raise PictureError(
                "No seed is in the picture, so nothing was stored. Check the seeds and the lights."
            )
        if self.screen.seeks_hulls and (hull := kernels.hidden_hull()):
            raise SceneError(
                f"A {hull} hull could lie on this ground unseen, so the picture cannot count towards a lot. "
                "Use a white or a blue ground, or a back light."
            )
        frame, whole, file = kernels.frame, kernels.readable, offer.file
        assert frame is not None
        overview_jpeg = meanwhile(lambda: crops.overview_jpeg(frame, len(kernels)))
        # Every fourth row tells a camera's frames apart, in a quarter of the time.
        sha256 = meanwhile(
            lambda: file_sha256(file) if file else hashlib.sha256(frame[::4].tobytes()).hexdigest()
        )
        crops_zip, colours = crops.pack_crops(frame, kernels)
        setup = setup_on(kernels.mat, self.setup)
        imaging = measure_imaging(kernels, origin_of(setup, file))
        features = kernels.features.astype("<f4")
        columns = _columns(frame, kernels, colours) | {
            "doubt": [
                ReviewReason(doubt.value) if doubt and doubt not in self.screen.answers else None
                for doubt in kernels.doubts
            ],
            "features": [row.tobytes() for row in features],
        }
        legible = [row for row, status in enumerate(kernels.status) if status in self.screen.legible]
        length_mm, width_mm = (
            imaging.mm_per_px * float(sizes_px[whole].mean()) if imaging.mm_per_px and whole.any() else None
            for sizes_px in (kernels.lengths_px, kernels.widths_px)
        )
        scenery, empty_wells = _stored_scenery(kernels), kernels.tray.empty_wells if kernels.tray else ()
        stacked_note = _stacked_note(columns["place"], kernels.findings["stacked"])
        notes = (
            stacked_note,
            scenery_note(scenery),
            empty_wells and f"Empty wells: {', '.join(map(str, empty_wells))}.",
        )
        facts = PlateFacts(
            mode=Mode.TRAY if kernels.tray else Mode.BULK,
            fragments=kernels.fragments,
            source=offer.name or (source_of(file) if file else ""),
            sha256=sha256(),
            setup=setup,
            notes=[note for note in notes if note],
            scenery=scenery,
            length_mm=length_mm,
            width_mm=width_mm,
            mat=kernels.mat.view.layout.paper if kernels.mat else None,
        )
        return Plate(
            facts,
            imaging,
            [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
            legible,
            Seeds(kernels.names, features[legible], whole[legible]),
            kernels.units,
            Likeness(
                np.array([columns[name] for name in LIKENESS], float).T,
                seed_prints(frame, kernels.objects) if len(kernels) < TELLING_SEEDS else None,
            ),
            kernels.simulated,
            overview_jpeg(),
            crops_zip,
            stacked_note,
            kernels.mat.card if kernels.mat else "",
        )


def _places(frame: Frame, kernels: Kernels) -> list[Place]:
    if kernels.mat:
        return list(map(Place, kernels.mat.places(kernels.centroids)))
    return [
        Place.of_well(well) if well else grid_place(x, y, frame.shape[1], frame.shape[0])
        for well, (x, y) in zip(kernels.wells.tolist(), kernels.centroids.tolist(), strict=True)
    ]


def _columns(frame: Frame, kernels: Kernels, colours: Array) -> dict[str, Any]:
    return {
        "number": range(1, len(kernels) + 1),
        "place": _places(frame, kernels),
        "status": [str(status) for status in kernels.status],
        "seeds": kernels.seed_counts.tolist(),
        **dict(zip(("x", "y"), kernels.centroids.T.tolist(), strict=True)),
        **dict(zip(("left", "top", "width", "height"), kernels.boxes.T.tolist(), strict=True)),
        "area_px": kernels.areas_px.tolist(),
        "length_px": kernels.lengths_px.tolist(),
        "width_px": kernels.widths_px.tolist(),
        "awn_px": kernels.awns_px.tolist(),
        **dict(zip(("red", "green", "blue"), colours.T.tolist(), strict=True)),
    }


def _stacked_note(places: list[Place], stacked: Bools) -> str:
    """Say where to spread a plate on which many seeds lie on others. A few are left to the review."""
    counts = Counter(place.square for place in compress(places, stacked))
    if counts.total() < _MANY_STACKED:
        return ""
    worst = ", ".join(place for place, _ in counts.most_common(_NAMED_PLACES))
    return (
        f"{counts.total()} seeds lie on or under others, most of all at {worst}. Review them, or spread them "
        "and replace the plate."
    )


def _stored_scenery(kernels: Kernels) -> list[dict[str, Any]]:
    return [
        {
            "kind": kind.value,
            "outline": cv2.approxPolyDP(outline.astype("i4"), _OUTLINE_TOLERANCE_PX, True)[:, 0].tolist(),
        }
        for kind, outline in kernels.scenery
    ]


def scenery_note(scenery: Iterable[dict[str, Any]]) -> str:
    """Name stored scenery in a sentence, which is empty if there is none."""
    counts = Counter(SCENERY_NAMES[SceneryKind(each["kind"])] for each in scenery)
    names = [name if count == 1 else f"{name} ({count})" for name, count in counts.items()]
    return f"Set aside as scenery: {'; '.join(names)}." if names else ""
