"""One man's resources, out of their bundles, once they are known to be whole and his alone."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from app.ehr.record import shapes
from app.ehr.record.elements import Meaning, meaning
from app.ehr.record.shapes import Head, Reference, Resource, checked, malformed
from app.prediction.notices import RefusalError

MAX_RESOURCES = 20_000
MEDICATIONS = (
    "MedicationRequest",
    "MedicationStatement",
    "MedicationAdministration",
    "MedicationDispense",
)
_READ = {
    *MEDICATIONS,
    *("Patient", "Observation", "DiagnosticReport", "Procedure", "Condition", "Medication"),
}
_RESTFUL = re.compile(r"(?:(.*)/)?([A-Z][A-Za-z]+/[^/]+)(?:/_history/[^/]+)?")


class IncompleteError(RefusalError):
    """Part of the record is known to have been left out."""


@dataclass(frozen=True, slots=True, eq=False)
class Item:
    """A resource, what it is about, and how to point to it."""

    resource: Resource
    said: Meaning
    address: str | None
    path: str
    scope: str
    """The path of the outermost resource, within which `#id` references hold."""

    @property
    def name(self) -> str:
        """Name it in a message."""
        return (self.address or self.path)[:120]

    @property
    def status(self) -> str:
        """Give its status."""
        return self.resource.get("status", "unknown")[:40]


class Chart:
    """The resources of one patient."""

    def __init__(self, documents: Mapping[str, object]) -> None:
        """Gather resources and bundles, each named by where it stood in the request."""
        self._items: dict[str, list[Item]] = defaultdict(list)
        self._index: dict[str, Item] = {}
        self._subjects: dict[tuple[str | None, ...], Reference] = {}
        self._identifiers: set[tuple[str | None, str | None]] = set()
        self._servers: set[str] = set()
        self.size = 0
        for path, document in documents.items():
            self._add(document, path)
        self.patient = next(iter(self._items["Patient"]), None)
        self.subject = self._only_subject()

    def of(self, *types: str) -> Iterator[Item]:
        """Yield the resources of some types."""
        for kind in types:
            yield from self._items[kind]

    def resolve(self, source: Item | None, reference: Reference) -> Item | None:
        """Find what a reference points to, among the resources given."""
        target = reference.get("reference", "")
        if target.startswith("#"):
            return self._index.get(source.scope + target) if source else None
        restful = _RESTFUL.fullmatch(target)
        return self._index.get(target) or (self._index.get(restful[2]) if restful else None)

    def _add(
        self, document: Any, path: str, url: str | None = None, within: Item | None = None
    ) -> None:
        self.size += 1
        if self.size > MAX_RESOURCES:
            message = f"Send at most {MAX_RESOURCES:,} resources."
            raise RefusalError.because("too_many_items", None, message)
        head = checked(shapes.HEAD, document, path)
        kind = head.get("resourceType")
        if not kind:
            raise malformed(None, f"{path} has no resourceType.")
        if kind == "Bundle":
            self._add_bundle(checked(shapes.BUNDLE, document, path), path)
        elif kind == "OperationOutcome":
            for issue in checked(shapes.ISSUES, document.get("issue", []), f"{path}.issue"):
                cut_short = issue.get("code") in ("incomplete", "too-costly", "suppressed")
                if cut_short or issue.get("severity") in ("error", "fatal"):
                    raise _incomplete(f"{path} reports that data could not be supplied")
        else:
            self._note_subject(head, document, path, url)
            if kind in _READ:
                self._add_item(head, checked(shapes.RESOURCE, document, path), path, url, within)

    def _add_item(
        self, head: Head, resource: Resource, path: str, url: str | None, within: Item | None
    ) -> None:
        kind, name = head["resourceType"], head.get("id")
        address = within.address if within else f"{kind}/{name}" if name else url or None
        said = meaning(resource.get("code"))
        item = Item(resource, said, address, path, within.scope if within else path)
        for key in [f"{within.scope}#{name}"] if within else [address, url]:
            if key:
                self._index.setdefault(key, item)
        self._items[kind].append(item)
        for index, inner in enumerate(head.get("contained", ())):
            self._add(inner, f"{path}.contained[{index}]", within=item)

    def _add_bundle(self, bundle: shapes.Bundle, path: str) -> None:
        entries = bundle.get("entry", [])
        if any(
            link.get("relation") in ("next", "previous", "prev") for link in bundle.get("link", ())
        ):
            raise _incomplete(f"{path} is one page of several", "paged_data")
        matches = sum(
            "resource" in entry and entry.get("search", {}).get("mode", "match") == "match"
            for entry in entries
        )
        if (total := bundle.get("total", 0)) > matches:
            raise _incomplete(f"{path} is a page with {matches} of {total} results", "paged_data")
        for index, entry in enumerate(entries):
            where = f"{path}.entry[{index}]"
            if str(entry.get("response", {}).get("status", "")).startswith(("4", "5")):
                raise _incomplete(f"{where} is a request that failed")
            if "resource" in entry:
                self._add(entry["resource"], f"{where}.resource", entry.get("fullUrl"))

    def _note_subject(self, head: Head, document: Any, path: str, url: str | None) -> None:
        if head["resourceType"] == "Patient":
            given = checked(shapes.IDENTIFIERS, document.get("identifier", []), path)
            self._identifiers |= {(one.get("system"), one.get("value")) for one in given}
            self._note_server(url)
        about = head.get("subject") or head.get("patient")
        if isinstance(about, dict):
            identifier = about.get("identifier", {})
            key = (about.get("reference"), identifier.get("system"), identifier.get("value"))
            if key[0] or key[2]:
                self._subjects.setdefault(key, about)

    def _note_server(self, url: str | None) -> None:
        if (restful := _RESTFUL.fullmatch(url or "")) and restful[1]:
            self._servers.add(restful[1].partition("//")[2])

    def _only_subject(self) -> Reference | None:
        """Give a reference to the patient, after making sure that there is only one."""
        people: dict[object, Reference] = {}
        for item in self._items["Patient"]:
            person = (item.address or item.path, item.resource.get("birthDate"))
            people[person] = {"reference": item.address} if item.address else {"display": "Patient"}
        for (target, system, value), about in self._subjects.items():
            self._note_server(target)
            found = self.resolve(None, about)
            if found and found.resource["resourceType"] == "Patient":
                continue
            if target and not target.startswith("#"):
                restful = _RESTFUL.fullmatch(target)
                people.setdefault(restful[2] if restful else target, {"reference": target})
            elif not target and (system, value) not in self._identifiers:
                people.setdefault((system, value), {"identifier": about["identifier"]})
        if len(people) > 1 or len(self._servers) > 1:
            message = (
                "The resources refer to more than one patient, or to a patient other than the "
                "Patient resource. Send one man's record."
            )
            raise RefusalError.because("several_patients", None, message)
        return next(iter(people.values()), None)


def _incomplete(fact: str, code: str = "incomplete_data") -> RefusalError:
    message = f"{fact}. What is left out could change the risk, so send the whole record."
    return IncompleteError.because(code, None, message)
