"""The routes that the gallery's and the plate's scripts read and decide through."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from db.codes import Decision
from station.common.errors import AskAgain, StationError
from station.core.findings import SCENERY_NAMES, SceneryKind
from station.core.io.pictures import encode
from station.inspection.forms.review import decision_form
from station.inspection.records import crops
from station.inspection.records.store import LotError
from station.inspection.review import decisions, gallery, picking, plates, suspects
from station.inspection.review.gallery import MOST_ON_A_PAGE, Browsing, Shelf
from station.inspection.review.known_weedy import nearest_weedy
from station.web import forms, seeds
from station.web.access import AtPage, gate_of
from station.web.addresses import LOT, Number, lot_address
from station.web.forms import Sent, Shown
from station.web.seeds import Seed, Specimen, Step, Tile

router = APIRouter(prefix=LOT)

_REFERENCES = 6
_NEVER_CHANGES = {"Cache-Control": "private, max-age=86400"}
Ids = Annotated[list[Number], Field(max_length=MOST_ON_A_PAGE)]


class TilesQuery(BaseModel):
    shelf: Shelf = Shelf.WAITING
    plate: Number = 0
    start: Number = 0
    count: int = Field(50, ge=1, le=MOST_ON_A_PAGE)
    # A page that is drawn again keeps the seeds that were decided on it.
    ids: Ids = []


class Clearing(BaseModel):
    ticket: str
    ids: Ids


def _photo(lot: str, number: int, file: str, frame_px: tuple[int, int]) -> seeds.Photo:
    # The file's name keeps a browser from taking the picture for that of another home.
    address = lot_address(lot, f"/plates/{number}/picture", file=file)
    return seeds.Photo(address=address, width=frame_px[0], height=frame_px[1])


@router.get("/tiles")
def tiles(request: Request, records: AtPage, lot: str, query: Annotated[TilesQuery, Query()]) -> seeds.Tiles:
    """Give a page of suspects with their pictures."""
    browsing = Browsing(query.shelf, query.plate or None, query.start, query.count, tuple(query.ids))
    page = gallery.browse(records, lot, browsing)
    return seeds.Tiles(
        tiles=list(map(Tile.of, gallery.tiles(records, lot, page.ids))),
        typical=list(map(Specimen.of, gallery.typical(records, lot, _REFERENCES))),
        ticket=gate_of(request).ticket("shown", page.ids),
        previous=page.previous,
        next=page.next,
        later=page.later,
    )


@router.get("/seeds")
def states(records: AtPage, lot: str, ids: Annotated[Ids, Query()]) -> list[Seed]:
    """Tell what has become of some seeds."""
    return list(map(Seed.of, picking.read_seeds(records, lot, ids)))


@router.get("/seeds/{seed_id}")
def close_up(records: AtPage, lot: str, seed_id: Number) -> seeds.CloseUp:
    """Give one seed with all that it is judged against."""
    seed = picking.read_seed(records, lot, seed_id)
    [tile], (length, width) = gallery.tiles(records, lot, [seed_id]), seed.size
    return seeds.CloseUp(
        tile=Tile.of(tile),
        size=f"{length:.1f} × {width:.1f} {'mm' if seed.mm_per_px else 'px'}",
        typical=list(map(Specimen.of, gallery.typical(records, lot, 1))),
        weedy=list(map(Specimen.of, nearest_weedy(records, seed, _REFERENCES))),
        outline=suspects.outlines(records, [seed])[seed_id].tolist(),
        photo=_photo(lot, seed.tray, seed.picture_file, seed.frame_px),
    )


@router.get("/seeds/{seed_id}/crop")
def crop(records: AtPage, lot: str, seed_id: Number) -> Response:
    """Give a seed's own pixels, as the camera took them."""
    seed = picking.read_seed(records, lot, seed_id)
    [(_, pixels, _)] = crops.read_crops(records.files, [(seed.crops_file, seed.number, None)])
    return Response(encode(pixels), media_type="image/png")


@router.get("/plates/{number}/seeds")
def plate(records: AtPage, lot: str, number: Number) -> seeds.Plate:
    """Give what lies on a plate."""
    found = plates.read_plate(records, lot, number)
    tray, outlines = found.tray, suspects.outlines(records, list(found.suspects))
    return seeds.Plate(
        photo=_photo(lot, number, tray.picture_file, (tray.width_px, tray.height_px)),
        square=found.square_px,
        reduced=found.reduced,
        suspects=[
            seeds.Outlined(seed=Seed.of(seed, pick), outline=outlines[seed.id].tolist())
            for seed, pick in found.suspects.items()
        ],
        objects=found.objects,
        scenery=[
            seeds.Scenery(name=SCENERY_NAMES[SceneryKind(each["kind"])], outline=each["outline"])
            for each in tray.scenery
        ],
    )


@router.get("/plates/{number}/find")
def find(records: AtPage, lot: str, number: Number, place: str) -> list[Seed]:
    """Give the seeds at a place of a plate, with its suspects first."""
    return list(map(Seed.of, picking.seeds_at(records, lot, number, place)))


@router.get("/plates/{number}/picture")
def picture(records: AtPage, lot: str, number: Number, file: str = "") -> FileResponse:
    """Give a plate's picture."""
    with records.db.read() as session:
        name = picking.find_tray(session, lot, number).picture_file
    return FileResponse(records.files.path(name), headers=_NEVER_CHANGES if file == name else None)


@router.post("/seeds/{seed_id}/decide")
def decide(
    records: AtPage, sent: Sent, lot: str, seed_id: Number, decision: Decision, asked: bool = False
) -> Step:
    """Decide a seed. If that needs answers, the form comes back until it has been `asked` and is right."""
    form = decision_form(records, picking.read_seed(records, lot, seed_id), decision)
    action = lot_address(lot, f"/seeds/{seed_id}/decide", decision=decision.value, asked=True)
    if form.fields and not asked:
        return Step(form=Shown(form, action).html())
    typed = forms.typed_in(sent)
    try:
        forms.submit(form, records, typed)
    except StationError as error:
        if not (asked or isinstance(error, AskAgain)):
            raise
        return Step(form=Shown(form, action, entered=typed, refusal=error).html())
    return Step(seeds=states(records, lot, [seed_id]))


@router.post("/seeds/{seed_id}/aside")
def set_aside(records: AtPage, lot: str, seed_id: Number) -> Step:
    """Set one seed aside under a number."""
    seed = picking.read_seed(records, lot, seed_id)
    said = f"Put the seed from {seed.place} under number {decisions.set_aside(records, seed.id)}."
    return Step(said=said, seeds=states(records, lot, [seed_id]))


@router.post("/clear")
def clear(request: Request, records: AtPage, lot: str, clearing: Clearing) -> Step:
    """Clear seeds of a page that was sent."""
    if not set(clearing.ids) <= set(gate_of(request).redeem("shown", clearing.ticket)):
        raise LotError("Only seeds that were on the screen can be cleared. Open the gallery again.")
    cleared = decisions.clear(records, lot, clearing.ids)
    return Step(said=f"Cleared {cleared:,}. Undo brings them back.")


@router.post("/undo")
def undo(records: AtPage, lot: str) -> Step:
    """Take back this person's last step, and say what it was."""
    seed, said = decisions.undo(records, lot)
    return Step(said=said, seeds=[Seed.of(seed)] if seed else [])
