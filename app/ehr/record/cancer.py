"""Which cancer a resource is about: a man may have been staged or irradiated for another."""

from app.ehr.record import terms
from app.ehr.record.chart import Chart, Item
from app.ehr.record.elements import Meaning, meaning


def verification(item: Item) -> set[str]:
    """Give a Condition's verification status."""
    codings = item.resource.get("verificationStatus", {}).get("coding", [])
    return {coding.get("code", "") for coding in codings}


def disproved(item: Item) -> bool:
    """Tell whether a resource says that what it describes is not so."""
    return (
        item.status in terms.VOID
        or item.resource.get("doNotPerform", False)
        or not verification(item).isdisjoint({"refuted", "entered-in-error"})
    )


def _about(item: Item) -> Meaning:
    return meaning(item.resource.get("code"), item.resource.get("bodySite"))


class Cancers:
    """The cancers that a chart names."""

    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        named = [_about(item) for item in chart.of("Condition") if not disproved(item)]
        cancers = [said for said in named if said in terms.CANCER]
        self.prostate = any(said in terms.PROSTATE for said in cancers) or any(
            grade.coded(item.said) for item in chart.of("Observation") for grade in terms.GRADES
        )
        self.other = any(_another_primary(said) for said in cancers)

    def concerns_prostate(self, item: Item) -> bool | None:
        """Tell whether a resource is about the prostate, or give None if it does not say."""
        resource = item.resource
        reasons = [meaning(resource.get("reasonCode"))]
        for reference in resource.get("reasonReference", []) + resource.get("focus", []):
            target = self._chart.resolve(item, reference)
            reasons.append(
                _about(target) if target else meaning({"text": reference.get("display", "")})
            )
        if any(said in terms.PROSTATE for said in [_about(item), *reasons]):
            return True
        site = meaning(resource.get("bodySite"))
        elsewhere = bool(site.words) and site not in terms.PELVIS
        if resource["resourceType"] == "Observation":
            elsewhere = False  # Its site may be a node or a bone that the cancer has reached.
        if any(_another_primary(said) or said in terms.SKIN_CANCER for said in reasons):
            return False
        return False if elsewhere else None


def _another_primary(said: Meaning) -> bool:
    return said in terms.CANCER and not any(
        said in term for term in (terms.PROSTATE, terms.METASTASIS, terms.SKIN_CANCER)
    )
