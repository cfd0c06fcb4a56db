"""Drawn plants and leaves, and data sets of them. They prove plumbing, never accuracy."""

import cv2
import numpy as np
from PIL import Image

from field_module.segmentation.plants import plants_of_mask

CLASSES = ("soil", "potato", "kikuyu")  # Not in alphabetical order, as a model's classes are.
POTATO, KIKUYU = 1, 2
GREENS = {POTATO: (60, 160, 90), KIKUYU: (120, 165, 50)}


def soil(rng, size=(128, 128), colour=(140, 120, 100)):
    shade = cv2.GaussianBlur(rng.normal(1, 0.2, size), (0, 0), 1)
    return np.clip(shade[..., None] * colour, 0, 255).astype(np.uint8)


def sow(rng, frame, mask, kind, centre):
    """A potato is a clump of round leaves, and kikuyu a tuft of blades."""
    plant = np.zeros_like(mask)
    for angle in np.linspace(0, 2 * np.pi, 7)[1:] + rng.normal(0, 0.15, 6) + rng.uniform(0, 1):
        reach = (11 if kind == POTATO else 24) * np.array([np.cos(angle), np.sin(angle)])
        tip = (centre + reach).astype(int).tolist()
        cv2.circle(plant, tip, 12, 1, -1) if kind == POTATO else cv2.line(plant, centre, tip, 1, 3)
    leaf = soil(rng, mask.shape, GREENS[kind] + rng.normal(0, 4, 3))
    frame[plant > 0], mask[plant > 0] = leaf[plant > 0], kind


def tile(rng, *plants):
    """`plants` are (kind, (x, y))."""
    frame, mask = soil(rng), np.zeros((128, 128), np.uint8)
    for kind, centre in plants:
        sow(rng, frame, mask, kind, centre)
    return frame, mask


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def masked_set(folder, count=24, seed=0):
    rng = np.random.default_rng(seed)
    for number in range(count):
        frame, mask = tile(rng, (KIKUYU, (int(rng.integers(72, 100)), 70)), (POTATO, (38, 60)))
        save(folder / "images" / f"flight{number % 6}" / f"{number}.png", frame)
        save(folder / "masks" / f"flight{number % 6}" / f"{number}.png", mask)
    (folder / "classes.txt").write_text("\n".join(CLASSES) + "\n")
    return folder


def photo_set(folder, count=12, seed=0):
    rng = np.random.default_rng(seed)
    for name, kind in (("dicot", POTATO), ("monocot", KIKUYU)):
        for number in range(count):
            save(folder / name / f"{number}.png", tile(rng, (kind, (34, 34)), (kind, (92, 92)))[0])
    return folder


LEAVES = {"narrow": (0.3, 0, 0), "lobed": (0.8, 5, 0.2), "toothed": (0.6, 30, 0.06), "star": (1, 9, 0.4)}


def leaf(rng, species, turn=0.0, size=100, ground=(250, 250, 250)):
    slenderness, lobes, depth = LEAVES[species]
    angles = np.linspace(0, 2 * np.pi, 600)
    radius = size * (1 - depth * np.cos(lobes * angles)) / (1 + depth)
    outline = radius * (np.cos(angles) * slenderness * rng.uniform(0.92, 1.08) + 1j * np.sin(angles))
    side, spin = 3 * size, np.exp(1j * turn)
    mask = np.zeros((side, side), np.uint8)
    points = np.append(outline, [0, 1.35j * size]) * spin + side / 2 * (1 + 1j)
    points = np.column_stack((points.real, points.imag)).round().astype(np.int32)
    cv2.fillPoly(mask, [points[:-2]], 1)
    cv2.polylines(mask, [points[-2:]], False, 1, max(2, size // 50))
    return np.where(mask[..., None] > 0, soil(rng, mask.shape, (50, 100, 30)), np.uint8(ground))


def leaf_set(folder, count=12):
    rng = np.random.default_rng(0)
    for species in ("narrow", "lobed", "toothed"):
        for number in range(count):
            save(folder / species / f"{number}.png", leaf(rng, species, turn=rng.normal(0, 0.1)))
    return folder


def objects_of(mask):
    return plants_of_mask(np.ascontiguousarray(mask, np.uint8), 1)


def named(feature_set, frame, mask):
    """The features of a mask's only region, by their stems."""
    (row,) = feature_set.table(frame, objects_of(mask))
    return {column.stem: value for column, value in zip(feature_set.columns, row, strict=True)}
