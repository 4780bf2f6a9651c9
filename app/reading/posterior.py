"""A statistician's own posterior, as ArviZ saves it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray
from pydantic import ValidationError

from app.reading.problems import BadFileError
from models.arrays import Floats
from models.errors import InputError
from models.joint.draws import Draws
from models.joint.specification import LevelLink, Specification

DIMENSIONS = {
    "effects_mean": ("effect", "term"),
    "effects_covariance": ("effect", "other_effect"),
    "error_scale": (),
    "log_baseline_hazard": ("step",),
    "hazard_covariates": ("covariate",),
    "psa_level": (),
    "psa_slope": (),
    "salvage_adt": (),
}
"""Of each variable, after `chain` and `draw`."""


@dataclass(frozen=True)
class OwnPosterior:
    """Every draw, chain after chain, and the form of the model that its labels describe."""

    specification: Specification
    draws: Draws
    chains: int
    divergences: int


def read_posterior(path: Path, level_link: LevelLink, error_df: float) -> OwnPosterior:
    """Read a NetCDF file, or raise `InputError`. Values are found by label, never by position."""
    if not path.is_file():
        raise BadFileError.of(path, "there is no such file")
    try:
        tree = xarray.open_datatree(path, engine="h5netcdf")
    except (OSError, ValueError) as error:
        raise BadFileError.of(path, "this is not a NetCDF-4 file, or it is cut short") from error
    with tree:
        try:
            return _read(tree, level_link, error_df)
        except InputError as error:
            raise BadFileError.of(path, str(error)) from error


def _read(tree: Any, level_link: LevelLink, error_df: float) -> OwnPosterior:
    if "posterior" not in tree.children:
        raise InputError("it has no posterior group.")
    posterior = tree["posterior"].to_dataset()
    if missing := [name for name in DIMENSIONS if name not in posterior]:
        raise InputError(f"the posterior lacks {', '.join(missing)}.")
    for name, own in DIMENSIONS.items():
        if set(posterior[name].dims) != {"chain", "draw", *own}:
            raise InputError(
                f"{name} has the dimensions {', '.join(posterior[name].dims)}; "
                f"it needs {', '.join(('chain', 'draw', *own))}."
            )
    if posterior.sizes["chain"] < 2 or posterior.sizes["draw"] < 4:
        raise InputError("convergence cannot be judged without at least 2 chains of draws.")

    found = {d: _labels(posterior, d) for own in DIMENSIONS.values() for d in own}
    specification = _specification(found, level_link, error_df)
    effects, covariates = specification.trajectory.effects, specification.covariates
    wanted = {
        "effect": effects,
        "other_effect": effects,
        "term": ("intercept", *covariates),
        "step": (0, *specification.hazard_steps),
    }
    for dimension, labels in wanted.items():
        if len(found[dimension]) != len(labels) or set(found[dimension]) != set(labels):
            raise InputError(f"the labels of {dimension} must be {', '.join(map(str, labels))}.")
    ordered = posterior[list(DIMENSIONS)].isel(
        {d: [found[d].index(label) for label in labels] for d, labels in wanted.items()}
    )
    return OwnPosterior(
        specification,
        Draws(**{name: _array(ordered, name) for name in DIMENSIONS}),
        chains=posterior.sizes["chain"],
        divergences=int(tree["sample_stats/diverging"].sum()) if _has_divergences(tree) else 0,
    )


def _labels(posterior: Any, dimension: str) -> list[Any]:
    if dimension not in posterior.coords:
        raise InputError(f"the dimension {dimension} has no labels (coordinates).")
    return list(posterior[dimension].values.tolist())


def _specification(
    found: dict[str, list[Any]], level_link: LevelLink, error_df: float
) -> Specification:
    # ArviZ numbers an unlabelled dimension 0, 1, 2, which would pass for yearly steps.
    if not all(isinstance(start, float) for start in found["step"]):
        raise InputError("label step with the year at which each starts, as floats: 0.0, 2.0, ...")
    try:
        return Specification(
            covariates=tuple(found["covariate"]),
            hazard_steps=tuple(sorted(found["step"])[1:]),
            level_link=level_link,
            error_df=error_df,
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"a label of covariate or step is wrong: {first['msg']}.") from error


def _array(posterior: Any, name: str) -> Floats:
    values = posterior[name].transpose("chain", "draw", *DIMENSIONS[name]).values
    if values.dtype.kind not in "fi" or not np.isfinite(values).all():
        raise InputError(f"some draws of {name} are not finite numbers.")
    return np.asarray(values, np.float64).reshape(-1, *values.shape[2:])


def _has_divergences(tree: Any) -> bool:
    return "sample_stats" in tree.children and "diverging" in tree["sample_stats"]
