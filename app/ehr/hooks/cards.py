"""A prediction, or the lack of one, as a card."""

import re
import uuid
from collections.abc import Iterable, Sequence
from typing import Any

from app.ehr.answer import Scored
from app.ehr.record.findings import Findings
from app.ehr.wording import RISE, worded
from app.prediction import words
from app.prediction.notices import Error
from app.prediction.record import ModelLabel

EXTENSION = "example.psacast.risk"
_SIMULATED = "SIMULATED MODEL, not for care. "
_ALARMS = {
    "psa_rising_beyond_model": "PSA is rising beyond the model",
    "phoenix_met": "PSA is 2 or more above nadir",
    "psa_not_below_baseline": "PSA is no lower than before treatment",
    "psa_higher_than_expected": "Latest PSA is unexpectedly high",
    "doubtful_psa": "The latest PSA is in doubt",
    "psa_rising": "PSA has at least doubled",
    "psa_rising_after_hormones": "PSA has at least doubled",
}
_CAUSES = {
    "prostatectomy": "prostatectomy",
    "brachytherapy": "brachytherapy",
    "initial_adt": "hormone therapy",
    "salvage_adt": "hormone therapy",
    "spread": "the cancer has spread",
    "recurred": "the cancer has recurred",
    "stale_psa": "the last PSA is over 2 years old",
    "psa_limit_too_high": "the last PSA is only a high limit",
    "missing_field": "data are missing",
    "conflicting_data": "the record conflicts",
    "unclear_data": "the record is unclear",
    "possible_salvage_adt": "PSA fell as if on hormones",
}
_MOST_REASONS = 6
_SUPPLY = re.compile(r", or supply \w+(?=\.$)| Supply \w+\.$")
"""A caller of `$predict` can supply a value. The reader of a card cannot."""


def scored_card(scored: Scored, found: Findings) -> dict[str, Any]:
    """Give his risk, with anything alarming ahead of it."""
    prediction, risk = scored.prediction, scored.prediction.recurrence
    alarm = _alarm(warning.code for warning in scored.warnings)
    summary = (
        f"{prediction.horizon_years:g}-year risk of prostate cancer recurrence: "
        f"{words.of_100(risk.probability)} of 100"
    )
    if prediction.last_psa_date is None:
        alarm = "No PSA since radiotherapy"
    given = found.values
    facts = [
        f"radiotherapy ended {given['radiotherapy_end']}",
        f"baseline PSA {given['baseline_psa']:g}",
        f"T{given['t_stage']}",
        f"Gleason {given['gleason']}",
        *([f"{given['dose_gy']:g} Gy"] if "dose_gy" in given else []),
        f"PSA results: {len(prediction.psa_used)}",
        *(
            f"latest {'under ' * test.below_limit}{test.value:g} ng/mL on {test.date}"
            for test in prediction.psa_used[-1:]
        ),
    ]
    clinical = prediction.model.training_data == "clinical"
    standing = [prediction.model.validation] if clinical else []
    detail = [
        _escaped(scored.sentence),
        _bullets([*map(worded, scored.warnings), *standing]),
        f"**Based on:** {_escaped(', '.join(facts))}.",
        f"**Assumed:** {_escaped(' '.join(map(worded, prediction.assumptions)))}",
    ]
    exact = {"probability": risk.probability, "lower": risk.lower, "upper": risk.upper}
    card = _card(prediction.model, alarm, summary, detail)
    return card | {"extension": {EXTENSION: exact | {"model": prediction.model.id}}}


def unscored_card(errors: Sequence[Error], found: Findings, model: ModelLabel) -> dict[str, Any]:
    """Say why there is no risk, since silence would look like a low one."""
    alarm = _alarm([*(error.code for error in errors), *(["phoenix_met"] * found.rising)])
    cause = _CAUSES.get(errors[0].code, "outside the model's scope")
    summary = "No recurrence risk given" + ("" if errors[0].code in _ALARMS else f": {cause}")
    reasons = list(dict.fromkeys(_SUPPLY.sub("", worded(error)) for error in errors))
    if len(reasons) > _MOST_REASONS:
        reasons[_MOST_REASONS:] = [f"And {len(reasons) - _MOST_REASONS} more."]
    detail = [
        "No risk of prostate cancer recurrence was calculated. **This does not mean low risk.**",
        _bullets([RISE] * found.rising + reasons),
    ]
    return _card(model, alarm, summary, detail)


def _alarm(codes: Iterable[str]) -> str | None:
    present = set(codes)
    return next((text for code, text in _ALARMS.items() if code in present), None)


def _card(model: ModelLabel, alarm: str | None, summary: str, detail: list[str]) -> dict[str, Any]:
    lead = _SIMULATED if model.training_data == "simulated" else ""
    return {
        "uuid": str(uuid.uuid4()),
        "summary": lead + (f"{alarm}. " if alarm else "") + summary,
        "indicator": "warning" if alarm else "info",
        "detail": "\n\n".join(filter(None, detail)),
        "source": {"label": f"psacast: {model.name}"},
    }


def _bullets(texts: Iterable[str]) -> str:
    return "\n".join(f"- {_escaped(text)}" for text in texts)


def _escaped(text: str) -> str:
    """Keep text from the record from becoming markup, or a link that a renderer finds itself."""
    return re.sub(r"[\\`*_\[\]<>&~|!#@]|:(?=/)|(?<=www)\.", r"\\\g<0>", " ".join(text.split()))
