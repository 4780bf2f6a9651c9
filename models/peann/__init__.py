"""The piecewise exponential neural network: the shape of a hazard over time."""
