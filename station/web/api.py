"""The JSON interface for a lab's information system. Its routes and fields keep their meaning."""

from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model

from db.codes import Verdict
from db.values import FactorResult
from station.inspection.certification.verdict import lot_status, lot_statuses
from station.inspection.lots import register
from station.inspection.lots.details import DATES, DETAILS, GRAM_RANGES
from station.inspection.lots.history import list_reports
from station.inspection.lots.register import get_lot
from station.inspection.records.standing import Standing
from station.inspection.records.store import Records
from station.inspection.reporting.issuing import report_pdf
from station.web.access import Caller


class Fault(BaseModel):
    detail: str = Field(description="The cause and the remedy.")


router = APIRouter(
    prefix="/api", responses={"4XX": {"model": Fault, "description": "The request is refused."}}
)


def _no_truth_value(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("give the mass as a number of grams")
    return value


def _type_of(detail: str) -> Any:
    if detail in GRAM_RANGES:
        return Annotated[float, BeforeValidator(_no_truth_value)]
    return date if detail in DATES else bool if detail == "dehulled" else str


_DETAIL_FIELDS: dict[str, Any] = {
    key: (_type_of(key) | None, Field(None, description=label)) for key, label in DETAILS.items()
}
if TYPE_CHECKING:
    LotDetails = BaseModel
else:
    LotDetails = create_model("LotDetails", **_DETAIL_FIELDS)


class NewLot(LotDetails):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    lot: str = Field(description="The lot's name or number.")


class LotRow(LotDetails):
    """A lot has the columns of `seedstation lots --json`."""

    model_config = ConfigDict(extra="allow")

    lot: str
    kernels: int = Field(description="The seeds screened so far.")
    flagged: int
    waiting: int = Field(description="The seeds that wait for an analyst.")
    confirmed: int = Field(description="The seeds confirmed as weedy.")
    allowed: int | None
    verdict: Verdict = Field(description="It can still change until `report` is set.")
    sensitivity: float | None
    report: str | None = Field(description="The number of the issued report that holds.")
    tested_on: date | None
    simulated: bool


class IssuedReport(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    number: str
    at: datetime
    signer: str
    verdict: Verdict
    supersedes: str | None
    sha256: str = Field(description="Of the PDF.")
    standing: Standing = Field(description="Only a current report holds.")
    why: str = Field(description="What became of a report that no longer holds.")


class LotResults(LotRow):
    bound_per_kg: float | None = Field(description="The 95% upper bound on weedy seeds in a kilogram.")
    results: list[FactorResult] = Field(description="Each factor of the lot's scheme, tested or not.")
    todo: list[str] = Field(description="What is left to do before the report.")
    reports: list[IssuedReport] = Field(description="Oldest first.")


def _results(records: Records, lot: str) -> LotResults:
    status, reports = lot_status(records, lot), list_reports(records, lot)
    more = {"results": status.factors, "todo": status.todo, "reports": reports}
    return LotResults.model_validate(status.as_row(bound=True) | more)


def pdf_response(records: Records, lot: str, number: str | None) -> Response:
    """Answer with a lot's report, or with its draft if none holds."""
    content, name = report_pdf(records, lot, number)
    headers = {"Content-Disposition": f"inline; filename*=UTF-8''{quote(name)}"}
    return Response(content, media_type="application/pdf", headers=headers)


@router.get("/lots")
def list_lots(
    records: Caller,
    search: Annotated[str, Query(description="Words of the name, variety, grower, customer or report.")] = "",
) -> list[LotRow]:
    """List the lots, newest first."""
    return [LotRow.model_validate(status.as_row()) for status in lot_statuses(records, search)]


@router.post(
    "/lots", status_code=201, responses={200: {"model": LotResults, "description": "It was on file."}}
)
def register_lot(records: Caller, new: NewLot, response: Response) -> LotResults:
    """Register a lot. Sent again, it fills in what is missing, and refuses to overwrite anything."""
    lot, is_new = register.register_lot(records, new.lot, new.model_dump(exclude={"lot"}, exclude_none=True))
    response.status_code = 201 if is_new else 200
    return _results(records, lot.name)


@router.get(
    "/lots/{lot:path}/report.pdf",
    response_class=Response,
    responses={200: {"content": {"application/pdf": {}}}},
)
def fetch_report(
    records: Caller,
    lot: str,
    number: Annotated[str | None, Query(description="A report that no longer holds.")] = None,
    draft: Annotated[bool, Query(description="Take a marked draft if no report is issued.")] = False,
) -> Response:
    """Fetch a lot's issued report, byte for byte."""
    if not (number or draft or get_lot(records, lot).report_number):
        raise HTTPException(409, f"No report on lot {lot} holds. Ask again later, or with draft=true.")
    return pdf_response(records, lot, number)


@router.get("/lots/{lot:path}")
def read_lot(records: Caller, lot: str) -> LotResults:
    """Read a lot's details, results and reports."""
    return _results(records, lot)
