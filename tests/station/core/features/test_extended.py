import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.color import rgb2lab

from station.core import measure
from station.core.features.extended import EXTENDED
from station.core.objects import Objects
from tests.drawing import STRAW, add_seed, ground

NAMES = EXTENDED.names["px"]
SIZE, MIDDLE = (400, 400), (200, 200)


def features(frame):
    (row,) = measure(frame, features="extended").features
    return dict(zip(NAMES, row, strict=True))


def of_mask(frame, mask):
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return EXTENDED.compute(frame, Objects.from_masks([(x, y, mask[y : y + height, x : x + width])]))[0]


def paddy():
    """Lopsided both ways, with a dark apex and a rough hull."""
    y, x = np.indices(SIZE) - 200.0
    along = (x / 100).clip(-1, 1)
    mask = np.abs(y + 14 * along.clip(0) ** 3 - 5 * (1 - along**2)) < 32 * (1 + 0.2 * along) * np.sqrt(
        1 - along**2
    )
    rough = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 40, SIZE), (0, 0), 1.5)
    return (np.array(STRAW) + (rough - 50 * (x > 70))[..., None]).clip(0, 255).astype(np.uint8), mask


@pytest.mark.parametrize("degrees", [0, 30, 90, 145])
def test_an_ellipse_has_its_own_sizes_and_profile(degrees):
    found = features(add_seed(ground(size=SIZE), MIDDLE, 200, 60, degrees))

    # The body ends where the width is a fifth of the greatest.
    reach = np.sqrt(1 - 0.2**2)
    profile = np.sqrt(1 - (reach * np.linspace(-0.95, 0.95, 20)) ** 2) / 2
    assert (found["body_length_px"], found["body_width_px"]) == pytest.approx((200 * reach, 60), abs=2)
    for side in ("back", "belly"):
        assert [found[f"flank_{side}_{n:02}"] for n in range(1, 21)] == pytest.approx(profile, abs=0.02)
    assert found["harmonic_02"] > 5 * found["harmonic_03"]


@pytest.mark.parametrize("colour", [STRAW, (40, 120, 50), (110, 30, 60), (12, 10, 8)])
def test_lab_colour_is_that_of_scikit_image(colour):
    found = features(add_seed(ground(size=SIZE), MIDDLE, 200, 60, 20, colour))

    expected = rgb2lab(np.array([[colour]], np.uint8))[0, 0]
    assert [found[f"lab_{plane}_p50"] for plane in "lab"] == pytest.approx(expected, abs=0.4)
    assert max(abs(found[f"lab_l_zone_{n}"]) for n in range(1, 8)) < 0.2


def test_an_awn_is_measured_apart_from_the_body():
    frame = add_seed(ground(size=SIZE), (160, 200), 200, 60)
    cv2.line(frame, (255, 200), (340, 200), STRAW, 3)

    found = features(frame)

    assert found["awn_light_px"] + found["awn_heavy_px"] == pytest.approx(80 + 4, abs=4)
    assert found["body_length_px"] == pytest.approx(196, abs=3)


def test_the_dark_apex_is_the_heavy_end():
    found = dict(zip(NAMES, of_mask(*paddy()), strict=True))

    assert found["lab_l_tip_heavy"] < -10 < 0 < found["lab_l_tip_light"]
    assert found["lab_l_zone_7"] < found["lab_l_zone_4"] - 10


@pytest.mark.parametrize("degrees", [0, 55])
def test_furrows_along_the_hull_differ_from_rings_across_it(degrees):
    y, x = np.indices(SIZE)

    def striped(stripe_degrees):
        turn = np.radians(stripe_degrees)
        waves = 25 * np.sin(2 * np.pi * (x * np.sin(turn) + y * np.cos(turn)) / 12)
        return features(
            add_seed(ground(size=SIZE), MIDDLE, 200, 70, degrees, np.array(STRAW) + waves[..., None])
        )

    furrowed, ringed = striped(degrees), striped(degrees + 90)

    # Two pixels apart, a wave of 25 levels and 12 pixels differs by 2 × 25 × sin(30°) × 2/π on average.
    assert np.exp([furrowed["grey_slope_across_r1"], ringed["grey_slope_along_r1"]]) == pytest.approx(
        15.9, rel=0.1
    )
    assert max(furrowed["grey_slope_along_r1"], ringed["grey_slope_across_r1"]) < 0
    assert furrowed["grey_furrows_r2"] > 0.9


@pytest.mark.parametrize("move", [np.rot90, np.fliplr, np.flipud, lambda plane: np.rot90(plane, 2)])
def test_turning_or_flipping_a_seed_changes_nothing(move):
    frame, mask = paddy()

    assert of_mask(np.ascontiguousarray(move(frame)), move(mask)) == pytest.approx(
        of_mask(frame, mask), rel=0.01, abs=0.03
    )


@pytest.mark.parametrize("degrees", [25, 130, 250])
def test_shape_and_colour_hold_at_any_angle(degrees):
    frame, mask = paddy()
    turn = cv2.getRotationMatrix2D(MIDDLE, degrees, 1)
    turned = (
        cv2.warpAffine(frame, turn, SIZE, flags=cv2.INTER_CUBIC),
        cv2.warpAffine(mask * 1.0, turn, SIZE) > 0.5,
    )
    changes = dict(zip(NAMES, np.abs(of_mask(*turned) - of_mask(frame, mask)), strict=True))

    assert max(change for name, change in changes.items() if name.startswith("flank")) < 0.03
    assert max(change for name, change in changes.items() if "_zone_" in name) < 1
    assert max(change for name, change in changes.items() if name.startswith("grey_slope")) < 0.1


@given(arrays(bool, st.tuples(st.integers(1, 24), st.integers(1, 24))), st.integers(1, 4))
def test_any_region_gives_finite_features_that_never_see_the_ground(cells, zoom):
    cells[0, 0] = True
    mask = np.pad(
        np.kron(cv2.connectedComponents(cells.astype(np.uint8))[1] == 1, np.ones((zoom, zoom), bool)), 2
    )
    frame, elsewhere = np.random.default_rng(0).integers(0, 256, (2, *mask.shape, 3), np.uint8)

    row = of_mask(frame, mask)

    assert np.isfinite(row).all()
    assert of_mask(np.where(mask[..., None], frame, elsewhere), mask).tolist() == row.tolist()


def test_the_rim_of_a_photographed_seed_does_not_carry_the_grounds_colour():
    on_white, on_blue = (
        features(cv2.GaussianBlur(add_seed(ground(colour, SIZE), MIDDLE, 200, 60, 20), (0, 0), 0.6))
        for colour in ((244, 244, 244), (30, 60, 200))
    )

    assert max(abs(on_white[name] - on_blue[name]) for name in NAMES if name.startswith("lab_b_p")) < 0.5
    assert abs(on_white["lab_b_strip_1"] - on_blue["lab_b_strip_1"]) < 0.2


def test_an_object_that_fills_the_frame_has_the_shape_of_a_small_one():
    small, large = (
        dict(
            zip(
                NAMES,
                of_mask(np.full((side, 2 * side, 3), STRAW, np.uint8), np.ones((side, 2 * side), bool)),
                strict=True,
            )
        )
        for side in (60, 900)
    )

    for name in ("body_roundness", "flank_back_10", "harmonic_02", "lab_l_p50"):
        assert large[name] == pytest.approx(small[name], rel=0.03)
