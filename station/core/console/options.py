"""Arguments that both commands take, so that each is spelt and explained once."""

from pathlib import Path
from typing import Annotated

import typer

Paths = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Pictures, or folders searched to any depth.")
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file that `train` wrote.")]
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
