"""Reading a pasted PSA history."""

from fastapi import APIRouter, Depends, Response
from pydantic import ConfigDict, Field

from app.api.errors import REFUSED
from app.api.route import JsonRoute, send
from app.dependencies import require_client
from app.prediction.notices import Assumption, RefusalError
from app.prediction.request import PsaTest
from app.reading.dates import DateOrder
from app.reading.history.text import DateOrderError, Unread, read_history
from app.work import compute
from models.errors import InputError
from models.record import Record

router = APIRouter(
    tags=["Predictions"],
    route_class=JsonRoute,
    responses=REFUSED,
    dependencies=[Depends(require_client)],
)


class PastedHistory(Record):
    """Text from a patient portal, a letter or a spreadsheet."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": "28 Feb 2022  3.1\n22 Aug 2022  <0.1 ng/mL"}]}
    )

    text: str
    date_order: DateOrder | None = Field(default=None, description="Day first, or month first.")


class UnreadLine(Record):
    """A line that gave no result."""

    line: int = Field(description="Counted from 1.")
    text: str
    reason: str
    may_be_latest: bool = Field(description="If so, settle it with him before giving a risk.")


class History(Record):
    """What was read, and every line that was not."""

    psa: list[PsaTest] = Field(description="Oldest first, ready for a prediction request.")
    skipped: list[UnreadLine]
    ignored: list[UnreadLine] = Field(description="Headings, and a table's rows for other tests.")
    assumptions: list[Assumption]


@router.post(
    "/api/v1/psa-history",
    response_model=History,
    summary="Read a pasted PSA history",
)
async def psa_history(pasted: PastedHistory) -> Response:
    """Find the total PSA results in text. Day and month are never told apart by guessing."""
    try:
        reading = await compute(read_history, pasted.text, pasted.date_order)
    except DateOrderError as error:
        message = f"{error} Set date_order to dmy or mdy."
        raise RefusalError.because("ambiguous_date", "date_order", message) from None
    except InputError as error:
        raise RefusalError.because("invalid_value", "text", str(error)) from None
    results = reading.results

    def listed(lines: list[Unread]) -> list[UnreadLine]:
        latest = results[-1].date if results else None
        return [
            UnreadLine(
                line=u.line, text=u.text, reason=u.reason, may_be_latest=u.may_be_latest(latest)
            )
            for u in lines
        ]

    return send(
        History(
            psa=[PsaTest(date=r.date, value=r.value, below_limit=r.below_limit) for r in results],
            skipped=listed(reading.skipped),
            ignored=listed(reading.ignored),
            assumptions=[
                Assumption(code="month_only", message=message) for message in reading.assumed
            ],
        )
    )
