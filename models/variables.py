"""A column of any study's table, categorical or continuous."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.errors import InputError

_FEW_VALUES = 6


@dataclass(frozen=True)
class Variable:
    """Numbers or, where there are `levels`, positions among them. NaN is a missing value."""

    name: str
    values: Floats
    levels: tuple[str, ...] = ()

    def take(self, rows: Ints | Bools) -> Self:
        """Pick rows by position or by mark."""
        return replace(self, values=self.values[rows])

    def require_variety(self) -> None:
        """Refuse a variable that is the same for everybody."""
        if np.ptp(self.values) == 0:
            only = self.levels[int(self.values[0])] if self.levels else f"{self.values[0]:g}"
            raise InputError(
                f"{self.name} has a single level ({only}) among the patients used, so nothing "
                "can be learnt from it; leave it out, or check the column."
            )

    def columns(self) -> dict[str, Floats]:
        """Give the numbers, or a 0/1 column for each level; two levels need only one."""
        if not self.levels:
            return {self.name: self.values}
        marks = list(self.groups().items())
        return {name: mark.astype(float) for name, mark in marks[len(marks) == 2 :]}

    def groups(self) -> dict[str, Bools]:
        """Mark the rows of each level or value; a variable with many values is cut in thirds."""
        name, values, distinct = self.name, self.values, np.unique(self.values)
        if self.levels:
            return {f"{name} = {self.levels[int(v)]}": values == v for v in distinct}
        if len(distinct) <= _FEW_VALUES:
            return {f"{name} = {v:g}": values == v for v in distinct}
        thirds = np.quantile(values, [1 / 3, 2 / 3], method="inverted_cdf")
        cuts = np.unique(np.minimum(thirds, distinct[-2]))
        names = [f"{name} ≤ {cuts[0]:g}", f"{name} > {cuts[-1]:g}"]
        if len(cuts) == 2:
            names.insert(1, f"{cuts[0]:g} < {name} ≤ {cuts[1]:g}")
        part = np.searchsorted(cuts, values)
        return {label: part == index for index, label in enumerate(names)}
