"""The pictures of a lot, and the objects in them."""

from dataclasses import fields
from datetime import date, datetime
from typing import Any

from sqlalchemy import Computed, ForeignKey, Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from db.base import Base, JsonAs, now
from db.codes import Decision, Mode, Place, ReviewReason, ScreenName
from db.review_reasons import review_reason
from db.tables.lots import BY_CATEGORY, Counts
from db.values import (
    Imaging,
    ScreenCatch,
    ScreeningConditions,
)


class StoredFeatureSet(Base):
    __tablename__ = "feature_sets"

    sha256: Mapped[str] = mapped_column(unique=True)
    names: Mapped[list[Any]]
    units: Mapped[list[Any]]


class Tray(Counts, Base):
    """A plate is one picture of a lot, whether of a holder or of loose seeds."""

    __tablename__ = "trays"
    __table_args__ = (UniqueConstraint("lot_id", "number"), Index(None, "lot_id", "sha256"))

    lot_id: Mapped[int] = mapped_column(ForeignKey("lots.id"))
    number: Mapped[int]
    mode: Mapped[Mode]
    source: Mapped[str]
    sha256: Mapped[str] = mapped_column(index=True)
    station: Mapped[str]
    day: Mapped[date]
    at: Mapped[datetime] = mapped_column(default=now)
    person: Mapped[str]
    screen: Mapped[ScreenName]
    model_id: Mapped[int | None] = mapped_column(ForeignKey("models.id"))
    # The check that vouches for it: the last before it that day or, with none, the first after it.
    check_id: Mapped[int | None] = mapped_column(ForeignKey("checks.id"))
    # The paper of the mat that the picture shows, and the last print of it that was measured before.
    mat: Mapped[str | None]
    mat_print_id: Mapped[int | None]
    feature_set_id: Mapped[int] = mapped_column(ForeignKey("feature_sets.id"))
    setup: Mapped[dict[str, Any]]
    notes: Mapped[list[Any]]
    # What was set aside as no seed: for each piece its `kind`, and its `outline` as pairs of x and y.
    scenery: Mapped[list[Any]] = mapped_column(default=list)
    width_px: Mapped[int]
    height_px: Mapped[int]
    mm_per_px: Mapped[float | None]
    # These and the three above are the fields of `Imaging`. A plate of release 0.1.0 has only those three.
    camera: Mapped[str] = mapped_column(default="")
    preset: Mapped[str] = mapped_column(default="")
    calibration: Mapped[str] = mapped_column(default="")
    flat_field: Mapped[str] = mapped_column(default="")
    ground_level: Mapped[float | None]
    warmth: Mapped[float | None]
    tint: Mapped[float | None]
    edge_px: Mapped[float | None]
    seed_level: Mapped[float | None]
    seed_px: Mapped[float | None]
    cover: Mapped[float | None]
    # The means of its whole seeds.
    length_mm: Mapped[float | None]
    width_mm: Mapped[float | None]
    # By this the same seeds are found again: 21 float32, or with few seeds the int8 print of each.
    fingerprint: Mapped[bytes | None] = mapped_column(deferred=True)
    # The id of another lot's plate that first showed these seeds. Only release 0.2.0 took such a copy.
    copy_of: Mapped[int | None] = mapped_column(index=True)
    picture_file: Mapped[str]
    crops_file: Mapped[str]
    void_reason: Mapped[str | None]
    found: Mapped[dict[Decision, int]] = mapped_column(BY_CATEGORY, default=dict)
    # Only for a plate that was screened against its lot.
    catch: Mapped[ScreenCatch | None] = mapped_column(JsonAs(ScreenCatch))

    @property
    def imaging(self) -> Imaging:
        """Give how its picture was taken."""
        return Imaging(**{field.name: getattr(self, field.name) for field in fields(Imaging)})

    @property
    def conditions(self) -> ScreeningConditions:
        """Give what the lot's verdict needs to know of this plate."""
        return ScreeningConditions(*(getattr(self, name) for name in ScreeningConditions._fields))


class UnusedFile(Base):
    """An offered file that is not stored is open until a plate replaces it, or it is waived."""

    __tablename__ = "unused_files"

    lot_id: Mapped[int] = mapped_column(ForeignKey("lots.id"), index=True)
    source: Mapped[str]
    sha256: Mapped[str]
    # It is not refused, but waits its turn or was cut off. Such a row is deleted once the file is stored.
    pending: Mapped[bool] = mapped_column(default=False)
    # Why it was last refused, and a small copy of it if it was sent in and so is nowhere else.
    fault: Mapped[str] = mapped_column(default="")
    picture_file: Mapped[str | None]
    # The number of a plate.
    replaced_by: Mapped[int | None]
    waived_for: Mapped[str | None]


class Kernel(Base):
    """A kernel is one object of a picture. What the picture, the screen and the analyst say is kept apart."""

    __tablename__ = "kernels"
    __table_args__ = (
        UniqueConstraint("tray_id", "number"),
        Index(
            "ix_kernels_in_review",
            "tray_id",
            sqlite_where=text("review IS NOT NULL"),
            postgresql_where=text("review IS NOT NULL"),
        ),
    )

    # So that `review` is read back with each change.
    __mapper_args__ = {"eager_defaults": True}  # noqa: RUF012

    tray_id: Mapped[int] = mapped_column(ForeignKey("trays.id"))
    number: Mapped[int]
    place: Mapped[Place]
    status: Mapped[str]
    seeds: Mapped[int]
    x: Mapped[float]
    y: Mapped[float]
    left: Mapped[int]
    top: Mapped[int]
    width: Mapped[int]
    height: Mapped[int]
    area_px: Mapped[float]
    length_px: Mapped[float]
    width_px: Mapped[float]
    # As far as the picture shows it. Release 0.1.0 did not record it.
    awn_px: Mapped[float | None]
    red: Mapped[float]
    green: Mapped[float]
    blue: Mapped[float]
    # What the picture itself casts doubt on, whatever screen judges it.
    doubt: Mapped[ReviewReason | None]
    # These four are the screen's scores.
    label: Mapped[str | None]
    probability: Mapped[float | None]
    # Distance from the rest of the lot, in the ranking and the dehulled test.
    oddness: Mapped[float | None]
    flagged: Mapped[bool] = mapped_column(default=False)
    # The spot check or the second search for which it was drawn.
    drawn_for: Mapped[ReviewReason | None]
    review: Mapped[ReviewReason | None] = mapped_column(Computed(review_reason()))
    aside_number: Mapped[int | None]
    decision: Mapped[Decision | None]
    weedy_seeds: Mapped[int] = mapped_column(default=0)
    # How many of its seeds are of the decided category, if that is one that `Lot.found` counts.
    found_seeds: Mapped[int] = mapped_column(default=0)
    species: Mapped[str] = mapped_column(default="")
    # Little-endian float32, in the order of the plate's feature set.
    features: Mapped[bytes] = mapped_column(deferred=True)
