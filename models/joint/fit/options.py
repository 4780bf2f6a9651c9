"""What a statistician may choose about a fit."""

from dataclasses import dataclass

from models.joint.header import TrainingData
from models.joint.specification import LevelLink
from models.joint.trajectory import TrajectoryKind


@dataclass(frozen=True)
class Sampling:
    """How NUTS is run. Each attempt after the first doubles the draws in hand."""

    chains: int = 2
    tune: int = 200
    draws: int = 1000
    attempts: int = 4
    seed: int = 0
    progress_bar: bool = False


@dataclass(frozen=True)
class FitOptions:
    """The model to fit, and how to label it."""

    name: str = "Joint model"
    training_data: TrainingData = "simulated"
    level_link: LevelLink = "identity"
    error_df: float = 5
    drop_incomplete: bool = False
    sampling: Sampling = Sampling()
    trajectory: TrajectoryKind = "parametric"
