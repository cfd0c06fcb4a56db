"""From a frame to its kernels and their features."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from station.core.arrays import Array, Ints
from station.core.coin import find_coin
from station.core.errors import MonoPictureError, PictureError
from station.core.features import feature_set
from station.core.features.columns import FeatureSet
from station.core.findings import Status
from station.core.io.pictures import Picture, to_uint8
from station.core.kernels import Kernels
from station.core.mat.reading import read_mat
from station.core.rims import has_blended_edges
from station.core.scale import Scale, ScaleSource, best_scale
from station.core.segmentation.holder import HolderShape
from station.core.segmentation.seeds import find_seeds
from station.core.segmentation.typical_seed import TypicalSeed
from station.core.segmentation.wells import find_seeds_in_wells


def measure(
    frame: Array,
    *,
    features: str | FeatureSet = "rgb",
    holder: HolderShape | None = None,
    mm_per_px: float | Scale | Literal["holder", "pixels"] | None = None,
    coin_mm: float | None = None,
    outline_frame: Array | None = None,
    simulated: bool = False,
) -> Kernels:
    """Find the seeds in an RGB or mono frame and measure each.

    Lengths are in pixels unless `mm_per_px` is given, or is "holder" for the scale of the wells. With a
    `holder`, kernels come in the order of their wells; without, in reading order. `outline_frame` is a second
    shot of the same scene, such as a back-lit one, to take the outlines from. `simulated` marks a frame that
    no camera took. Loose seeds on the printed mat are measured in mm, on `Kernels.mat.frame`.

    `coin_mm` is the diameter of a coin or disc that lies beside loose seeds. It gets no row, and gives
    lengths in mm unless `mm_per_px` is "pixels".
    """
    chosen = feature_set(features) if isinstance(features, str) else features
    frame, scale = to_uint8(frame), None if isinstance(mm_per_px, str) else best_scale(mm_per_px)
    if mat := read_mat(frame) if holder is None and outline_frame is None else None:
        frame, scale = mat.frame, best_scale(scale, mat.scale)
    outlines = frame if outline_frame is None else to_uint8(outline_frame)
    if outlines.shape[:2] != frame.shape[:2]:
        raise PictureError("The two shots differ in size. Take both with the same camera settings.")
    if scale and not 0 < scale.mm_per_px < math.inf:
        raise PictureError(f"The scale must be above 0 mm per pixel, not {scale.mm_per_px}.")
    if coin_mm is not None and not 0 < coin_mm < math.inf:
        raise PictureError(f"The coin's diameter must be above 0 mm, not {coin_mm}.")
    if coin_mm and holder:
        raise PictureError("A holder gives its own scale, so it needs no coin. Give one of the two.")
    if chosen.needs_colour and frame.ndim == 2:
        raise MonoPictureError(
            "This is a mono picture, but these features need colour. Use a colour picture, or "
            "`measure --mono` and a model trained with `--features mono`."
        )
    if holder is None:
        seeds, tray = find_seeds(outlines), None
        wells = np.zeros(len(seeds.objects), np.int64)
        order = _reading_order(seeds.findings["centre"], seeds.typical)
    else:
        seeds, wells, tray = find_seeds_in_wells(outlines, holder)
        order = np.lexsort((seeds.findings["centre"][:, 0], wells, wells == 0))
        scale = best_scale(scale, Scale(ScaleSource.HOLDER, tray.mm_per_px))
    if coin_mm:
        coin = find_coin(
            outlines, seeds.objects, np.array([each is Status.OK for each in seeds.status], bool)
        )
        order = order[~coin.holds(seeds.objects.centres[order])]
        scale = best_scale(scale, Scale(ScaleSource.COIN, coin_mm / coin.diameter_px))
    in_mm = mat or ((mm_per_px or coin_mm) and mm_per_px != "pixels")
    features_mm_per_px = scale.mm_per_px if scale and in_mm else None
    objects = replace(seeds.objects.take(order), blended_rims=has_blended_edges(frame, seeds.objects))
    return Kernels(
        objects=objects,
        features=chosen.table(frame, objects, features_mm_per_px),
        names=chosen.names["mm" if features_mm_per_px else "px"],
        columns=chosen.columns,
        status=tuple(seeds.status[index] for index in order.tolist()),
        seed_counts=seeds.findings["seeds"][order],
        findings=seeds.findings[order],
        wells=wells[order],
        tray=tray,
        mat=mat,
        mm_per_px=features_mm_per_px,
        scale=scale,
        simulated=simulated,
        frame=frame,
        scenery=seeds.scenery,
        awn_paths=seeds.awns,
        ground=seeds.ground,
    )


def measure_picture(
    picture: Picture,
    features: str | FeatureSet,
    holder: HolderShape | None,
    mm_per_px: float | None,
    scanned: bool,
    outline_frame: Array | None = None,
    coin_mm: float | None = None,
) -> Kernels:
    """With `scanned` and no `mm_per_px`, the scale is the picture's recorded resolution, or its holder's."""
    scale = best_scale(mm_per_px, picture.scale) if scanned or mm_per_px else None
    if scanned and not (scale or holder):
        raise PictureError("it has no scanner's resolution. Give the scale with --mm-per-px.")
    return measure(
        picture.frame,
        features=features,
        holder=holder,
        mm_per_px=scale or ("holder" if scanned else None),
        coin_mm=coin_mm,
        outline_frame=outline_frame,
    )


def _reading_order(centres: Array, typical: TypicalSeed | None) -> Ints:
    """Line by line, where a line is as tall as a seed is long."""
    if typical is None:
        return np.arange(len(centres))
    line_tops, top = np.empty(len(centres)), -math.inf
    downwards = centres[:, 1].argsort()
    for index, y in zip(downwards.tolist(), centres[downwards, 1].tolist(), strict=True):
        top = y if y > top + typical.length else top
        line_tops[index] = top
    return np.lexsort((centres[:, 0], line_tops))
