"""What a browser posts for the calculator's form."""

from app.pages.form import Form
from tests.support.requests import example


def typed(man=None, **changes):
    """Give the boxes for a prediction request, with every question answered no."""
    man = man or example()
    fields = Form.example().fields | {k: str(v) for k, v in man.items() if k != "psa"}
    days = [test["date"] for test in man["psa"]]
    values = ["<" * test.get("below_limit", False) + str(test["value"]) for test in man["psa"]]
    return fields | {"psa_date": days, "psa_value": values} | changes
