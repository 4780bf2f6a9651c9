"""Reading one man's FHIR record into a prediction request."""
