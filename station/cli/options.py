"""Arguments that several commands take, so that each is spelt and explained once."""

import math
from typing import TYPE_CHECKING, Annotated

import typer

from station.core.console.options import Cluster, ModelFile, Paths, PicturesFolder

if TYPE_CHECKING:
    from fixtures.holders import Holder

__all__ = ["Cluster", "HolderName", "ModelFile", "Paths", "PicturesFolder", "Scale", "holder_named"]


def _positive(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise typer.BadParameter("it must be a number above 0.")
    return value


HolderName = Annotated[
    str | None,
    typer.Option("--holder", metavar="NAME", help="The holder that the seeds lie in, such as `default`."),
]
Scale = Annotated[
    float | None,
    typer.Option(
        "--mm-per-px", metavar="X", callback=_positive, help="The pictures' scale, for lengths in mm."
    ),
]


def holder_named(name: str | None) -> "Holder | None":
    if name is None:
        return None
    from fixtures.holders import load_holder
    from station.core.home import station_home

    return load_holder(name, station_home())
