"""The parts of FHIR R4 that are read. Checking them first keeps a misshapen result from hiding."""

from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict

from app.prediction.notices import Error, RefusalError
from app.reading.files import strict_json

T = TypeVar("T")


class MalformedError(RefusalError):
    """The request is not the document that it should be."""


class Coding(TypedDict, total=False):
    """One code."""

    system: str
    code: str
    display: str


class Concept(TypedDict, total=False):
    """A CodeableConcept."""

    coding: list[Coding]
    text: str


class Identifier(TypedDict, total=False):
    """A business identifier, such as a hospital number."""

    system: str
    value: str


class Reference(TypedDict, total=False):
    """A pointer to another resource."""

    reference: str
    identifier: Identifier
    display: str


class Period(TypedDict, total=False):
    """A stretch of time."""

    start: str
    end: str


class Quantity(TypedDict, total=False):
    """An amount. Its value is judged by whoever reads it."""

    value: Any
    comparator: str
    unit: str
    code: str


class Valued(TypedDict, total=False):
    """An Observation, or one of its components."""

    code: Concept
    valueQuantity: Quantity
    valueCodeableConcept: Concept
    valueString: str
    valueInteger: int


class Extension(Valued, total=False):
    """An extension, which may hold others."""

    url: str
    extension: list["Extension"]
    valueReference: Reference
    valueUnsignedInt: int
    valuePositiveInt: int


class Ingredient(TypedDict, total=False):
    """What a Medication is made of."""

    itemCodeableConcept: Concept


class Stage(TypedDict, total=False):
    """A stage written on a Condition."""

    summary: Concept


class Resource(Valued, total=False):
    """The elements of every clinical resource type that is read, in one shape."""

    resourceType: str
    status: str
    intent: str
    doNotPerform: bool
    category: list[Concept] | Concept
    extension: list[Extension]
    effectiveDateTime: str
    effectiveInstant: str
    effectivePeriod: Period
    performedDateTime: str
    performedPeriod: Period
    authoredOn: str
    whenHandedOver: str
    component: list[Valued]
    hasMember: list[Reference]
    result: list[Reference]
    focus: list[Reference]
    partOf: list[Reference]
    bodySite: list[Concept] | Concept
    reasonCode: list[Concept]
    reasonReference: list[Reference]
    specimen: Reference | list[Reference]
    stage: list[Stage]
    clinicalStatus: Concept
    verificationStatus: Concept
    medicationCodeableConcept: Concept
    medicationReference: Reference
    ingredient: list[Ingredient]
    birthDate: str
    deceasedBoolean: bool
    deceasedDateTime: str


class Head(TypedDict, total=False):
    """What is read of a resource of any type."""

    resourceType: str
    id: str
    subject: Reference | list[Reference]
    patient: Reference
    contained: list[Any]


class Link(TypedDict, total=False):
    """A link from a page of search results. It is never followed."""

    relation: str


class Entry(TypedDict, total=False):
    """One entry of a Bundle."""

    fullUrl: str
    resource: Any
    search: dict[str, Any]
    response: dict[str, Any]


class Bundle(TypedDict, total=False):
    """A Bundle of any type."""

    total: int
    link: list[Link]
    entry: list[Entry]


class Issue(TypedDict, total=False):
    """One issue of an OperationOutcome."""

    severity: str
    code: str


RESOURCE, HEAD, BUNDLE = TypeAdapter(Resource), TypeAdapter(Head), TypeAdapter(Bundle)
ISSUES, IDENTIFIERS = TypeAdapter(list[Issue]), TypeAdapter(list[Identifier])


def malformed(path: str | None, message: str, code: str = "invalid_structure") -> MalformedError:
    """Refuse a request for its shape."""
    return MalformedError([Error(code=code, field=path, message=message)])


def decode(body: bytes) -> Any:
    """Parse strict JSON."""
    try:
        return strict_json(body)
    except ValueError as error:
        raise malformed(None, f"The body is not valid JSON: {error}.", "invalid_json") from None


def checked(shape: TypeAdapter[T], value: object, path: str) -> T:
    """Give a value in the expected shape, or say where it departs from it."""
    try:
        return shape.validate_python(value)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"])
        where = (path + "".join(steps))[:200]
        raise malformed(None, f"{where}: {first['msg']}.") from None
