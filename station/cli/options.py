"""Arguments that several commands take, so that each is spelt and explained once."""

from typing import TYPE_CHECKING, Annotated

import typer

from station.core.console.options import Cluster, ModelFile, Paths, PicturesFolder, positive_number

if TYPE_CHECKING:
    from fixtures.holders import Holder

__all__ = ["Cluster", "HolderName", "ModelFile", "Paths", "PicturesFolder", "Scale", "holder_named"]


HolderName = Annotated[
    str | None,
    typer.Option("--holder", metavar="NAME", help="The holder that the seeds lie in, such as `default`."),
]
Scale = Annotated[
    float | None,
    typer.Option(
        "--mm-per-px", metavar="X", parser=positive_number, help="The pictures' scale, for lengths in mm."
    ),
]


def holder_named(name: str | None) -> "Holder | None":
    if name is None:
        return None
    from fixtures.holders import load_holder
    from station.core.home import station_home

    return load_holder(name, station_home())
