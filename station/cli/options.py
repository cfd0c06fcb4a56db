"""Arguments that several commands take, so that each is spelt and explained once."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from fixtures.holders import Holder


def _positive(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise typer.BadParameter("it must be a number above 0.")
    return value


Paths = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Pictures, or folders searched to any depth.")
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file that `train` wrote.")]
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
PicturesFolder = Annotated[
    Path | None,
    typer.Option(
        "--pictures", metavar="DIR", file_okay=False, help="Draw outlines and numbers into this folder."
    ),
]
Cluster = Annotated[
    str | None,
    typer.Option("--cluster", metavar="ADDRESS", help="Run on the Dask scheduler at this address."),
]


def holder_named(name: str | None) -> "Holder | None":
    if name is None:
        return None
    from fixtures.holders import load_holder
    from station.core.home import station_home

    return load_holder(name, station_home())
