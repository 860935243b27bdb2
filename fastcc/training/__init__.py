"""Data sets, trainers and scoring."""

from .dataset import Dataset
from .evaluation import Scores, Statistics, cross_validate, score, statistics
from .folders import load_dataset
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
