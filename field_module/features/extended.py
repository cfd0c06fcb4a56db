"""Our own feature sets: the station's extended features, and what plants and leaves have besides."""

import numpy as np

from field_module.features.blade import MARGIN_COLUMNS, margin_features, standard_blade
from field_module.features.foliage import FOLIAGE
from station.core.arrays import Floats, Frame
from station.core.features.columns import FeatureSet
from station.core.features.extended import EXTENDED
from station.core.objects import Objects


def _plant_features(frame: Frame, plants: Objects) -> Floats:
    return np.hstack((EXTENDED.compute(frame, plants), FOLIAGE.compute(frame, plants)))


def _leaf_features(frame: Frame, leaves: Objects) -> Floats:
    table = np.empty((len(leaves), len(LEAF.columns)))
    for index, row in enumerate(table):
        picture, blade, stalk = standard_blade(frame, leaves, index)
        row[:] = np.concatenate((_plant_features(picture, blade)[0], [stalk], margin_features(blade)))
    return table


PLANT = FeatureSet((*EXTENDED.columns, *FOLIAGE.columns), _plant_features)
LEAF = FeatureSet((*PLANT.columns, *MARGIN_COLUMNS), _leaf_features)
