import cv2
import numpy as np
import pytest
from skimage import color, feature, measure

from field_module.features.deokar import POINTS_28, POINTS_60, centre_points
from field_module.features.herrera import HERRERA
from field_module.features.sabzi import SABZI
from tests.field_module.garden import KIKUYU, named, tile

FRAME, MASK = tile(np.random.default_rng(0), (KIKUYU, (60, 60)))
INSIDE = MASK > 0


def test_the_sets_have_the_papers_counts():
    groups = [column.group for column in SABZI.columns]
    assert [groups.count(name) for name in dict.fromkeys(groups)] == [8, 6, 13, 5, 8]
    assert [len(each.columns) for each in (HERRERA, POINTS_28, POINTS_60)] == [13, 2 * 28, 2 * 60]


def test_herrera_attributes_match_scikit_image():
    (region,), found = measure.regionprops(INSIDE.astype(int)), named(HERRERA, FRAME, INSIDE)
    # scikit-image takes rows for x, and a mirror changes the sign of the seventh moment.
    assert [found[f"hu_{n}"] for n in range(1, 8)] == pytest.approx(region.moments_hu * [*[1] * 6, -1])
    assert found["area"] == region.area
    assert found["axis_major"] == pytest.approx(region.axis_major_length, rel=1e-3)
    assert found["eccentricity"] == pytest.approx(
        region.axis_minor_length / region.axis_major_length, rel=1e-3
    )


def test_a_triangles_diameter_is_that_of_the_circle_through_its_corners():
    # Side 100, so 100 / sin 60°, where the longest chord is only 100.
    triangle = cv2.fillPoly(np.zeros((128, 128), np.uint8), [np.array([[10, 10], [110, 10], [60, 97]])], 1)
    assert named(HERRERA, FRAME, triangle)["diameter"] == pytest.approx(115.5 + 1, abs=0.5)


def test_sabzi_colours_match_their_textbook_formulas():
    found, pixels = named(SABZI, FRAME, INSIDE), FRAME[INSIDE] / 255
    r, g, b = pixels.T
    hsi_hue = np.degrees(np.arccos((r - g + r - b) / 2 / np.sqrt((r - g) ** 2 + (r - b) * (g - b))))
    expected = {
        "hsv_hue_std": 360 * color.rgb2hsv(pixels)[:, 0].std(),
        "hsv_saturation_std": color.rgb2hsv(pixels)[:, 1].std(),
        "hsi_hue_mean": hsi_hue.mean(),
        "hsi_saturation_std": (1 - pixels.min(axis=1) / pixels.mean(axis=1)).std(),
        "cb_mean": color.rgb2ycbcr(pixels)[:, 1].mean(),
        "yiq_i_std": color.rgb2yiq(pixels)[:, 1].std(),
        "cmy_yellow_mean": (1 - b).mean(),
        "cmy_mean": (1 - pixels).mean(),
        "red_std": 255 * r.std(),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-2)


def test_sabzi_cooccurrence_matches_haralicks_sums():
    levels = np.where(INSIDE, (cv2.cvtColor(FRAME, cv2.COLOR_RGB2GRAY) >> 5) + 1, 0).astype(np.uint8)
    counts = feature.graycomatrix(levels, [1], np.arange(4) * np.pi / 4, 9, symmetric=True)[1:, 1:, 0].sum(-1)
    i, j = np.indices((8, 8)) + 1

    def variance(values):
        return np.cov(values.ravel(), fweights=counts.ravel(), ddof=0).item()

    mean = np.average(i, weights=counts)
    expected = {
        "difference_variance": variance(abs(i - j)),
        "sum_variance": variance(i + j),
        "variance": variance(i),
        "variation": np.sqrt(variance(i)) / mean,
        "correlation": feature.graycoprops(counts[..., None, None], "correlation").item(),
        "inverse_difference": np.average(1 / (1 + (i - j) ** 2 / 64), weights=counts),
        "cluster_prominence": np.average((i + j - 2 * mean) ** 4, weights=counts),
    }
    found = named(SABZI, FRAME, INSIDE)
    assert {name: found[f"glcm_{name}"] for name in expected} == pytest.approx(expected)


def test_stripes_have_their_spectrum_in_one_ring_and_one_sector():
    # A cosine of amplitude 100 has one line of 50 in the half plane, among 15 rings and 16 sectors.
    # Averaging pairs of samples damps it by cos(π/16).
    stripes = (128 + 100 * np.cos(np.arange(64) * 2 * np.pi / 16)).round().astype(np.uint8)
    found = named(SABZI, np.tile(stripes[None, :, None], (64, 1, 3)), np.ones((64, 64)))
    line = 50 * np.cos(np.pi / 16)
    assert found["spectrum_ring_mean"] == pytest.approx(line / 15, rel=0.01)
    assert found["spectrum_sector_std"] == pytest.approx(line * np.sqrt(15) / 16, rel=0.01)


def test_a_rectangles_points_are_the_middles_of_its_halves():
    points = centre_points(np.ones((80, 160), bool), 3).tolist()
    assert points[:6] == [[-40, 0], [40, 0], [-40, -20], [-40, 20], [40, -20], [40, 20]]
    assert points[6:8] == [[-60, -20], [-20, -20]]
    assert points[14:18] == [[0, -20], [0, 20], [-40, -20], [40, -20]]


def test_the_centre_halves_the_pixels_and_is_not_the_centroid():
    # A right triangle's columns grow with x, so a share s of its area lies left of √s of its width.
    points = centre_points(np.tri(400, dtype=bool)[:, ::-1].copy(), 4)
    assert points[:2, 0] == pytest.approx(400 * (np.sqrt([0.25, 0.75]) - np.sqrt(0.5)), abs=1)
