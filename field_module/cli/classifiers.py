"""`train`, `evaluate`, `compare` and `classify`."""

import typer

app = typer.Typer()
