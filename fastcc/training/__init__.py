"""Data sets, trainers and scoring."""

from .data.dataset import Dataset
from .data.folders import load_dataset
from .evaluation import Scores, Statistics, cross_validate, score, statistics
from .methods import METHODS, train

__all__ = [
    "METHODS",
    "Dataset",
    "Scores",
    "Statistics",
    "cross_validate",
    "load_dataset",
    "score",
    "statistics",
    "train",
]
