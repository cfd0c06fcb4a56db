"""A fitted model, run without scikit-learn."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from station.core.arrays import Array, Bools, Floats
from station.core.errors import ModelError, PictureError
from station.core.home import station_home
from station.core.kernels import KNOWS_PIECES, Kernels, Measurements
from station.core.models.file import (
    GRAPH,
    SUFFIX,
    Parts,
    content_hash,
    damaged,
    kept_model,
    pack_arrays,
    read_model_file,
    unpack_arrays,
    write_model_file,
)
from station.core.models.manifest import LIBRARY_ONLY, Manifest
from station.core.models.prediction import Prediction
from station.core.models.recipes import TABLE, Recipe
from station.core.models.runners import ONNX, RUNNERS, calibrated, on_one_thread, open_graph, scaled
from station.core.models.scores import UNKNOWN, WEEDY, class_key
from station.core.models.screening.lot_screen import fit_screen
from station.core.models.screening.seed_library import SeedLibrary
from station.core.models.unknown import oddness
from station.core.models.weedy_rice import WEEDY_RICE
from station.core.scale import Scale

_MOST_ZOOM = 1.2


class UnfitPictureError(ModelError, PictureError):
    """A model cannot judge this picture, though it may judge others of the batch."""


class UnscaledPictureError(UnfitPictureError):
    """The model takes millimetres, and the picture has no scale."""


class Model:
    """A model that can run. Making one raises ValueError if its parts do not fit together."""

    def __init__(self, recipe: Recipe, manifest: Manifest, parts: Parts) -> None:
        if not manifest.sha256:
            fields = manifest.model_dump(mode="json")
            manifest = Manifest.model_validate(fields | {"sha256": content_hash(fields, parts)})
        self.recipe, self.manifest, self._parts = recipe, manifest, parts
        self.classes = manifest.classes
        self._labels = np.array((*self.classes, UNKNOWN))
        try:
            self.extras, self._scaling, self._calibration, self._unknown = (
                unpack_arrays(folder, parts) for folder in ("extras", "scaling", "calibration", "unknown")
            )
            facts = manifest.library
            self.library = SeedLibrary.from_arrays(facts, unpack_arrays("library", parts)) if facts else None
            if self.library is None or manifest.runner != LIBRARY_ONLY:
                self._classify = self._open_classifier()
                self._try_out()
        except Exception as error:  # A sender's arrays and graph can fail in any way.
            raise ValueError(f"it lacks {error}" if isinstance(error, KeyError) else error) from error

    def _open_classifier(self) -> Callable[[Floats], Floats]:
        if self.manifest.runner == ONNX:
            return open_graph(self._parts[GRAPH])
        runner = {**RUNNERS, **self.recipe.runners}[self.manifest.runner]
        return partial(on_one_thread, runner, unpack_arrays("classifier", self._parts))

    def _try_out(self) -> None:
        typical = np.zeros((2, len(self.manifest.feature_names)))
        typical[:, self._scaling["columns"]] = self._scaling["centre"]
        with np.errstate(all="ignore"):
            trial = self.judge(typical)
        shape = trial.probabilities.shape
        if (
            shape != (2, len(self.classes))
            or not np.isfinite([*trial.probabilities[0], *trial.oddness]).all()
        ):
            raise ValueError("it gives no probability for each of its classes")

    def __reduce__(self) -> tuple[Any, ...]:
        """For workers in other processes: ONNX Runtime's session cannot be sent."""
        return Model, (self.recipe, self.manifest, self._parts)

    @property
    def summary(self) -> str:
        about = self.manifest
        fitted_on = f"{'SIMULATED' if about.simulated else 'real'} {self.recipe.subject}"
        count = sum(about.fitted_on.values())
        return (
            f"{about.classifier} on {about.feature_set} features, {count:,} {fitted_on}, {about.sha256[:12]}"
        )

    @property
    def screens_weedy(self) -> bool:
        """Whether it has a class `weedy`. If not, it is a variety model, which flags off-types."""
        return WEEDY in self.classes

    @property
    def screening_features(self) -> str:
        """The feature set with which a lot's seeds are measured."""
        return self.library.facts.feature_set if self.library else self.manifest.feature_set

    def require_scale(self, mm_per_px: float | None) -> None:
        """Refuse a scale at which texture alone would tell a lot from the library, and no seed be flagged."""
        taught = self.library.facts.mm_per_px if self.library else None
        if taught and mm_per_px and not 1 / _MOST_ZOOM <= mm_per_px / taught <= _MOST_ZOOM:
            raise UnfitPictureError(
                f"The picture has {mm_per_px:.3g} mm a pixel, and the model's library {taught:.3g}, so their "
                "seeds cannot be compared. Photograph lots and known seeds at the same scale."
            )

    def variety_class(self, variety: str) -> str:
        """Return the class that a declared variety is, in the model's own spelling."""
        for name in self.classes:
            if class_key(name) == class_key(variety):
                return name
        raise ModelError(
            f"The model does not know the variety {variety!r}. It knows: {', '.join(self.classes)}. "
            "Declare one of those, or use another model."
        )

    def with_library(self, library: SeedLibrary, extras: Mapping[str, Array] | None = None) -> "Model":
        """Return a new model, with a hash of its own, that carries this library and any new `extras`."""
        parts = {
            **self._parts,
            **pack_arrays("library", library.arrays()),
            **pack_arrays("extras", extras or {}),
        }
        return Model(
            self.recipe, self.manifest.model_copy(update={"library": library.facts, "sha256": ""}), parts
        )

    def save(self, path: str | Path) -> None:
        """Write the model file."""
        write_model_file(Path(path), self.manifest, self._parts)

    def require_pictures(self) -> None:
        """Refuse a model that was fitted on a user's own table."""
        if self.manifest.feature_set == TABLE:
            raise ModelError(
                "The model was fitted on a table whose columns are not measured here, so it cannot judge "
                "pictures. `evaluate` it on such a table, or train a model on pictures."
            )

    def measure(self, frame: Array, *, mm_per_px: float | Scale | None = None, **options: Any) -> Any:
        """Measure a frame by the model's recipe and features. A model in pixels gets pixels at any scale."""
        self.require_pictures()
        if self.manifest.length_unit == "mm":
            options |= {"mm_per_px": mm_per_px or "holder"}
        elif options.get("coin_mm"):
            options |= {"mm_per_px": "pixels"}
        return self.recipe.measure(
            frame, extras=self.extras, **{"features": self.manifest.feature_set, **options}
        )

    def probabilities(self, features: Floats) -> Floats:
        """Return rows × classes for a table with the columns `manifest.feature_names`."""
        if self.manifest.runner == LIBRARY_ONLY:
            return self.judge(features).probabilities
        if len(features) == 0:
            return np.empty((0, len(self.classes)))
        return calibrated(
            self._calibration, self._classify(scaled(self._scaling, np.asarray(features, float)))
        )

    def judge(self, features: Floats, variety: str | None = None, whole: Bools | bool = True) -> Prediction:
        """Do as `predict` does for a bare table (rows × features), of which `whole` rows can be judged."""
        if self.library and self.manifest.runner == LIBRARY_ONLY:
            # With no cultivated class to hold them against, these seeds are taken for a lot.
            return fit_screen(self.library, features[np.broadcast_to(whole, len(features))]).judge(
                features, whole
            )
        probabilities, distances = self.probabilities(features), oddness(self._unknown, features)
        known = distances <= 1
        if self.screens_weedy:
            suspicion, threshold = probabilities[:, self.classes.index(WEEDY)], self.manifest.threshold
        elif variety:
            declared = self.variety_class(variety)
            suspicion = 1 - probabilities[:, self.classes.index(declared)]
            threshold = self.manifest.off_type_thresholds.get(declared, 0.5)
        else:
            suspicion, threshold = np.zeros(len(features)), 1.0
        labels = self._labels[np.where(known & whole, probabilities.argmax(axis=1), -1)]
        return Prediction(
            labels, probabilities, suspicion, whole & ((suspicion >= threshold) | ~known), distances
        )

    def predict(self, kernels: Measurements, variety: str | None = None) -> Prediction:
        """Label and flag each object. What is not one whole seed, such as a clump, is `unknown`.

        A model with no class `weedy` flags the seeds that are not the declared `variety`. Objects that were
        measured with other features than the model's are measured again. A model that was taught on mixed
        photos also labels fragments and foreign things.
        """
        names, features = kernels.names, kernels.features
        wanted = self.recipe.feature_sets.get(self.manifest.feature_set)
        frame = kernels.frame
        if (
            wanted
            and wanted.columns != kernels.columns
            and frame is not None
            and (frame.ndim == 3 or not wanted.needs_colour)
        ):
            names, features = (
                wanted.names[kernels.length_unit],
                wanted.with_network(self.extras).table(frame, kernels.objects, kernels.mm_per_px),
            )
        self.require_fit(names, kernels.length_unit, kernels.simulated)
        prediction = self.judge(features, variety, kernels.readable)
        if KNOWS_PIECES in self.extras and isinstance(kernels, Kernels):
            return replace(prediction, labels=self.judge(features, variety, kernels.single).labels)
        return prediction

    def require_fit(self, names: tuple[str, ...], length_unit: str, simulated: bool) -> None:
        """Refuse features of another set or unit, and real ones if the model was fitted on simulated ones."""
        about, subject = self.manifest, self.recipe.subject
        if about.simulated and not simulated:
            raise UnfitPictureError(
                f"The model was fitted on simulated {subject}, and is refused for real pictures. "
                f"Train a model on your own {subject}."
            )
        if length_unit != about.length_unit:
            fault = f"The model takes lengths in {about.length_unit}, not {length_unit}."
            if about.length_unit == "mm":
                raise UnscaledPictureError(f"{fault} Give --mm-per-px or --holder, or --coin-mm.")
            raise UnfitPictureError(f"{fault} Measure with no scale.")
        if names not in (about.feature_names, about.library and about.library.feature_names):
            raise UnfitPictureError(
                f"The model takes the {len(about.feature_names)} {about.feature_set} features, not these "
                f"{len(names)}. Measure with `model.measure(frame)`."
            )


def load_model(path: str | Path, *recipes: Recipe) -> Model:
    """Open a model of one of `recipes`, by default a seed model. A kept model's name serves as a path."""
    recipes = recipes or (WEEDY_RICE,)
    if not Path(path).is_file() and not str(path).endswith(SUFFIX):
        path = kept_model(station_home(), str(path)) or path
    manifest, parts = read_model_file(Path(path))
    recipe = next((recipe for recipe in recipes if recipe.name == manifest.recipe), None)
    if recipe is None:
        wanted = " or ".join(recipe.name for recipe in recipes)
        raise ModelError(
            f"{path} is a {manifest.recipe} model, but a {wanted} model is needed here. "
            f"Use one that was trained on {recipes[0].subject}."
        )
    for needed in (manifest.feature_set, *([manifest.library.feature_set] if manifest.library else [])):
        if needed not in (*recipe.feature_sets, TABLE):
            raise ModelError(f"{path} takes {needed} features, which this release lacks. Upgrade it.")
    try:
        return Model(recipe, manifest, parts)
    except ValueError as error:
        raise damaged(Path(path), error) from None
