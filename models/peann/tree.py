"""A regression tree that puts the nets' cumulative incidence into a few rules."""

from collections.abc import Sequence

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from models.arrays import Floats
from models.peann.results import Node
from models.variables import Variable

_SMALLEST_LEAF, _MOST_LEAVES = 11, 10
_LEAST_GAIN = 0.01


def grow(variables: Sequence[Variable], incidence: Floats) -> Node:
    """Split for as long as a split explains 1% of the variance, up to ten leaves."""
    columns = [(v, name, values) for v in variables for name, values in v.columns().items()]
    # Ranks survive scikit-learn's single precision, and lead back to a value that a patient has.
    coded = [np.unique(values, return_inverse=True) for _, _, values in columns]
    model = DecisionTreeRegressor(
        min_samples_leaf=_SMALLEST_LEAF,
        max_leaf_nodes=_MOST_LEAVES,
        min_impurity_decrease=_LEAST_GAIN * incidence.var(),
        random_state=0,
    )
    tree = model.fit(np.column_stack([rank for _, rank in coded]), incidence).tree_

    def node(index: int) -> Node:
        here = {"patients": tree.n_node_samples[index], "incidence": tree.value[index, 0, 0]}
        if tree.children_left[index] < 0:
            return Node(**here)
        low, high = node(tree.children_left[index]), node(tree.children_right[index])
        variable, name, _ = columns[tree.feature[index]]
        if variable.levels:
            return Node(**here, question=name, yes=high, no=low)
        cut = coded[tree.feature[index]][0][int(tree.threshold[index])]
        return Node(**here, question=f"{name} ≤ {cut:g}", yes=low, no=high)

    return node(0)
