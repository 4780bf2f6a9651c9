"""The FHIR operation."""
