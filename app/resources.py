"""Where the files that ship with psacast are: inside `app` in a wheel, beside it in a checkout."""

from pathlib import Path

_APP = Path(__file__).parent
_ROOT = _APP if (_APP / "templates").is_dir() else _APP.parent

TEMPLATES = _ROOT / "templates"
STATIC = _ROOT / "static"
MIGRATIONS = _ROOT / "migrations"
REFERENCE_MODEL = _APP / "reference.safetensors"
