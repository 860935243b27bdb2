"""Data sets, trainers and scoring."""

from ..models.registry import TRAINABLE as METHODS
from .data.dataset import Dataset
from .data.folders import load_dataset
from .evaluation import Scores, Statistics, cross_validate, score, statistics
from .methods import train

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
