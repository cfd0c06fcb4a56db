"""What the gallery's and the plate's scripts are told of seeds. `static/types.d.ts` mirrors it."""

import base64

from pydantic import BaseModel

from db.codes import Decision
from station.core.io.pictures import encode
from station.inspection.review import gallery
from station.inspection.review.decisions import Suspect
from station.inspection.review.plates import PlacedObject

Outline = list[tuple[float, float]]


class Seed(BaseModel):
    """Nothing of the model's view is sent, not even unseen, so that spot checks stay blind."""

    id: int
    plate: int
    place: str
    x: float
    y: float
    pick: int | None
    decision: Decision | None
    aside: int | None
    is_find: bool

    @classmethod
    def of(cls, seed: Suspect, pick: int | None = None) -> "Seed":
        """Describe a seed, which has the number `pick` in its plate's picking order."""
        return cls(
            id=seed.id,
            plate=seed.tray,
            place=seed.place,
            x=seed.centroid[0],
            y=seed.centroid[1],
            pick=pick,
            decision=seed.decision,
            aside=seed.aside_number,
            is_find=seed.is_find,
        )


class Specimen(BaseModel):
    """`length` and `width` are those of the picture, in mm if it has a scale."""

    picture: str
    length: float
    width: float
    caption: str

    @classmethod
    def of(cls, specimen: gallery.Specimen) -> "Specimen":
        """Encode a seed that lies level."""
        width, length = (side * specimen.scale for side in specimen.pixels.shape[:2])
        picture = f"data:image/png;base64,{base64.b64encode(encode(specimen.pixels)).decode()}"
        return cls(picture=picture, length=length, width=width, caption=specimen.caption)


class Tile(BaseModel):
    seed: Seed
    reasons: list[str]
    specimen: Specimen

    @classmethod
    def of(cls, tile: gallery.Tile) -> "Tile":
        """Encode a tile."""
        return cls(
            seed=Seed.of(tile.suspect, tile.pick), reasons=tile.reasons, specimen=Specimen.of(tile.specimen)
        )


class Tiles(BaseModel):
    """A page of the gallery. Its `ticket` lets just these seeds be cleared."""

    tiles: list[Tile]
    typical: list[Specimen]
    ticket: str
    previous: int | None
    next: int | None
    later: int


class Photo(BaseModel):
    address: str
    width: int
    height: int


class CloseUp(BaseModel):
    """One seed comes with all that it is judged against."""

    tile: Tile
    size: str
    typical: list[Specimen]
    weedy: list[Specimen]
    outline: Outline
    photo: Photo


class Outlined(BaseModel):
    seed: Seed
    outline: Outline


class Scenery(BaseModel):
    name: str
    outline: Outline


class Plate(BaseModel):
    """A plate comes with its suspects in picking order, and with where every other object lies."""

    photo: Photo
    square: float | None
    reduced: bool
    suspects: list[Outlined]
    objects: list[PlacedObject]
    scenery: list[Scenery]


class Step(BaseModel):
    """A step left these `seeds` as they are told, or else needs its `form` filled in."""

    said: str = ""
    seeds: list[Seed] = []
    form: str | None = None
