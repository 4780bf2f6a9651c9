"""Taking a JSON body off the wire."""

from fastapi import HTTPException, Request

FHIR_JSON = "application/fhir+json"


async def json_bytes(request: Request) -> bytes:
    """Give the body, unparsed, so that parsing can happen off the event loop."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type not in (FHIR_JSON, "application/json"):
        raise HTTPException(415, f"Send JSON, as application/json or {FHIR_JSON}.")
    return await request.body()
