"""Managing models, by page and by API."""
