import numpy as np
import pytest
from PIL import Image

from field_module.segmentation.leaves import find_deokar_leaves, find_leaves
from tests.field_module.garden import leaf

SCAN = leaf(np.random.default_rng(0), "lobed")
AREA = (SCAN[..., 2] < 200).sum()
SCENES = {
    "scan": SCAN,
    "mono": SCAN[..., 1].copy(),
    "black ground": leaf(np.random.default_rng(0), "lobed", ground=(5, 5, 5)),
    "blue ground": leaf(np.random.default_rng(0), "lobed", ground=(40, 80, 200)),
    "sheet on a table": np.pad(SCAN, ((80, 50), (60, 90), (0, 0)), constant_values=60),
    "turned, with black corners": np.asarray(Image.fromarray(SCAN).rotate(33, Image.BILINEAR, expand=True)),
    "uneven light": (SCAN * np.linspace(0.5, 1, 300)[:, None]).astype(np.uint8),
}


@pytest.mark.parametrize("scene", SCENES)
def test_the_leaf_is_found_whole(scene):
    assert find_leaves(SCENES[scene]).geometry["area"].tolist() == pytest.approx([AREA], rel=0.04)


@pytest.mark.parametrize("find", [find_leaves, find_deokar_leaves])
def test_two_leaves_are_two_and_a_crumb_or_a_blank_page_is_none(find):
    page = np.hstack((SCAN, SCAN))
    page[5:30, 5:30] = 40
    assert find(page).geometry["area"].tolist() == pytest.approx([AREA, AREA], rel=0.04)
    assert len(find(np.random.default_rng(0).integers(245, 255, (300, 300, 3), np.uint8))) == 0
