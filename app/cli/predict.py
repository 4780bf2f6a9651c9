"""`psacast predict`, for one man or for a cohort."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.cohort_account import account
from app.cli.cohort_input import checked_cohort
from app.cli.files import check_outputs, csv_bytes, write_whole
from app.cli.options import (
    LATEST_LANDMARK,
    AsJson,
    DateOrderChoice,
    Force,
    ModelPath,
    PopulationChoice,
    Scheduler,
    horizon_option,
)
from app.cli.output import print_json, print_table, print_warnings
from app.prediction.horizon import DEFAULT_HORIZON
from models.errors import InputError, OptionError

if TYPE_CHECKING:
    from app.prediction.record import Chance, Prediction
    from app.prediction.served import ServedModel
    from app.reading.cohort import CohortRead

_MAX_REQUEST_BYTES = 1_000_000
_COLUMNS = "patient_id probability lower upper status model_id training_data"


def predict(
    source: Annotated[
        Path, typer.Argument(metavar="PATIENT.json|COHORT", help="One man's request, or a cohort.")
    ],
    model: ModelPath = None,
    at: Annotated[
        float | None,
        typer.Option(
            "--at",
            "--landmark",
            min=0,
            max=LATEST_LANDMARK,
            metavar="YEARS",
            help="For a cohort: years since radiotherapy to predict from.",
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="For a cohort: the CSV file to write.")] = None,
    horizon: Annotated[float | None, horizon_option("Years ahead. Default: 3.")] = None,
    population: PopulationChoice = None,
    date_order: DateOrderChoice = None,
    scheduler: Scheduler = None,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**31, help="Default: the request's seed, or 0.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Predict for one man, or write the risk of each man in a cohort."""
    from app.prediction.served import ServedModel
    from app.reading.model import read_model

    served = ServedModel(read_model(model))
    for_cohort = {
        "--at": at is not None,
        "--out": out,
        "--population": population,
        "--date-order": date_order,
    }
    if not (source.is_dir() or source.suffix.lower() == ".xlsx"):
        if source.exists() and (wrong := next(filter(for_cohort.get, for_cohort), None)):
            raise OptionError(wrong, f"is for a cohort folder or workbook, and {source} is not.")
        given = {"horizon_years": horizon, "seed": seed}
        _one_man(served, source, {k: v for k, v in given.items() if v is not None}, as_json)
        return

    if at is None or out is None:
        lacking = "--at" if at is None else "--out"
        raise OptionError(lacking, "is missing: a cohort needs --at YEARS and --out RISKS.csv.")
    read = checked_cohort(source, population, date_order, allow_incomplete=True)
    check_outputs(table=out, inputs=[source, model], force=force)
    _cohort(served, read, at, horizon or DEFAULT_HORIZON, seed or 0, out, as_json)


def _one_man(model: "ServedModel", path: Path, given: dict[str, float], as_json: bool) -> None:
    from app.prediction import predict
    from app.prediction.notices import RefusalError
    from app.prediction.request import parse_request
    from app.reading.files import decode, read_bytes, strict_json

    text = decode(read_bytes(path, _MAX_REQUEST_BYTES), str(path))
    try:
        try:
            document = strict_json(text.encode())
        except ValueError as error:
            raise RefusalError.because("invalid_json", None, f"Not valid JSON: {error}.") from None
        request = parse_request(document | given if isinstance(document, dict) else document)
        prediction = predict.predict(model, request)
    except RefusalError as refusal:
        raise RefusalError(refusal.errors, source=str(path)) from None
    if as_json:
        print_json(prediction.model_dump(mode="json"))
    else:
        _print_prediction(prediction)


def _print_prediction(prediction: "Prediction") -> None:
    print_warnings(prediction.warnings)
    risks: dict[str, Chance] = {
        "Without salvage ADT": prediction.recurrence,
        "With salvage ADT from then": prediction.recurrence_with_salvage_adt,
    }
    if first := prediction.first_event:
        risks["Recurrence first, allowing for death"] = first.recurrence
        risks["Death from another cause first"] = first.death
        risks["Neither"] = first.neither
    print_table(
        [
            f"Clinical recurrence in {prediction.horizon_years:g} years from {prediction.as_of}",
            "Risk",
            "95% interval",
        ],
        ((k, f"{r.probability:.1%}", f"{r.lower:.1%} to {r.upper:.1%}") for k, r in risks.items()),
    )
    print_table(
        ["PSA forecast (ng/mL)", "Median", "95% band"],
        (
            (str(point.date), f"{point.median:.2f}", f"{point.lower:.2f} to {point.upper:.2f}")
            for point in prediction.psa_forecast[::2]
        ),
    )
    print("Assumed:", *(f"- {entry.message}" for entry in prediction.assumptions), sep="\n")
    print(f"Model: {prediction.model.name} ({prediction.model.id})")


def _cohort(
    model: "ServedModel",
    read: "CohortRead",
    at: float,
    horizon: float,
    seed: int,
    out: Path,
    as_json: bool,
) -> None:
    from app.prediction.cohort import Scorer
    from app.prediction.predict import ALWAYS_ASSUMED

    risks = Scorer(model, horizon, seed).risks(read.cohort, at)
    if not risks:
        raise InputError(
            f"Nobody is still followed, untreated and recurrence-free at {at:g} years."
        )
    label, assumed = model.label, "no salvage ADT; no death from another cause first"
    source = (label.id, label.training_data)
    codes = (" ".join([*(doubt.code for doubt in model.doubts), *r.warnings]) for r in risks)
    rows = (
        [r.patient_id, *(r.risk or [None] * 3), r.status, *source, warnings, assumed]
        for r, warnings in zip(risks, codes, strict=True)
    )
    write_whole(out, csv_bytes([*_COLUMNS.split(), "warnings", "assumes"], rows))

    statuses = dict(Counter(risk.status for risk in risks).most_common())
    warned = dict(Counter(code for risk in risks for code in risk.warnings).most_common())
    if as_json:
        print_json(
            {
                "file": str(out),
                "at_years": at,
                "horizon_years": horizon,
                "patients": len(risks),
                "statuses": statuses,
                "patients_warned": warned,
                "assumptions": [assumption.model_dump() for assumption in ALWAYS_ASSUMED],
                "warnings": [caution.model_dump() for caution in model.cautions],
                "model": label.model_dump(),
                **account(read),
            }
        )
    else:
        print_warnings(model.doubts)
        print(f"Wrote {out}, with a {horizon:g}-year risk from year {at:g} for each man who is ok")
        for heading, counts in (("Status", statuses), ("Warning beside a risk", warned)):
            if counts:
                print_table([heading, "Men"], ((code, str(n)) for code, n in counts.items()))
        print(*(assumption.message for assumption in ALWAYS_ASSUMED), label.validation, sep="\n")
