"""A fitted model, run with ONNX Runtime alone."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from station.core.arrays import Array, Bools, Floats
from station.core.errors import ModelError, PictureError
from station.core.kernels import Kernels
from station.core.manifest import Manifest
from station.core.measuring import measure
from station.core.model_file import content_hash, read_model_file, write_model_file
from station.core.scores import UNKNOWN, WEEDY


class UnfitPictureError(ModelError, PictureError):
    """A model cannot judge this picture, though it may judge others of the batch."""


@dataclass(frozen=True)
class Prediction:
    labels: Array
    """A class name for each kernel, or `unknown`."""
    probabilities: Floats
    """A row for each kernel, a column for each of the model's classes."""
    suspicion: Floats
    """The probability of `weedy`; 0 from a model with no such class."""
    flagged: Bools
    """The whole seeds that an analyst should look at."""


class Model:
    def __init__(self, manifest: Manifest, graph: bytes) -> None:
        sha256 = manifest.sha256 or content_hash(manifest.model_dump(mode="json"), graph)
        self.manifest = manifest.model_copy(update={"sha256": sha256})
        self._graph = graph
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Its idle threads would spin on the cores that measuring needs.
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
            self._inputs = np.array([manifest.feature_names.index(name) for name in manifest.inputs])
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise ModelError(f"The model's graph cannot be run ({error}). Train a new model.") from error

    @property
    def classes(self) -> tuple[str, ...]:
        return self.manifest.classes

    @property
    def summary(self) -> str:
        about = self.manifest
        seeds = "SIMULATED seeds" if about.simulated else "real samples"
        count = sum(about.fitted_on.values())
        return f"{about.classifier} on {about.feature_set} features, {count:,} {seeds}, {about.sha256[:12]}"

    def save(self, path: str | Path) -> None:
        write_model_file(Path(path), self.manifest, self._graph)

    def measure(self, frame: Array, *, mm_per_px: float | None = None, **options: Any) -> Kernels:
        """`measure` with this model's feature set. A model in pixels gets pixels, whatever the scale."""
        scale = mm_per_px if self.manifest.length_unit == "mm" else None
        return measure(frame, features=self.manifest.feature_set, mm_per_px=scale, **options)

    def probabilities(self, features: Floats) -> Floats:
        """For a table with the columns `manifest.feature_names`."""
        if len(features) == 0:
            return np.empty((0, len(self.classes)))
        return np.asarray(
            self._session.run(["probabilities"], {"features": features[:, self._inputs]})[0], float
        )

    def predict(self, kernels: Kernels) -> Prediction:
        """What is not one whole seed, such as a clump, is `unknown`."""
        self.require_fit(kernels.names, kernels.length_unit, kernels.simulated)
        probabilities = self.probabilities(kernels.features)
        readable = kernels.readable
        labels = np.array((*self.classes, UNKNOWN))[np.where(readable, probabilities.argmax(axis=1), -1)]
        has_weedy = WEEDY in self.classes
        suspicion = probabilities[:, self.classes.index(WEEDY)] if has_weedy else np.zeros(len(kernels))
        return Prediction(labels, probabilities, suspicion, readable & (suspicion >= self.manifest.threshold))

    def require_fit(self, names: tuple[str, ...], length_unit: str, simulated: bool) -> None:
        about = self.manifest
        if about.simulated and not simulated:
            raise UnfitPictureError(
                "The model was fitted on simulated seeds, and is refused for real pictures. "
                "Train a model on your own seeds."
            )
        if length_unit != about.length_unit:
            remedy = (
                "Give the scale (--mm-per-px)." if about.length_unit == "mm" else "Measure with no scale."
            )
            raise UnfitPictureError(
                f"The model takes lengths in {about.length_unit}, not {length_unit}. {remedy}"
            )
        if names != about.feature_names:
            raise UnfitPictureError(
                f"The model takes the {len(about.feature_names)} {about.feature_set} features, not these "
                f"{len(names)}. Measure with `model.measure(frame)`."
            )


def load_model(path: str | Path) -> Model:
    return Model(*read_model_file(Path(path)))
