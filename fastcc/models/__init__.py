"""Estimators, one file a method, and the model that holds them."""

from .catalogue import BUNDLED, ModelLike, load_model
from .estimator import Estimator
from .model import Model

__all__ = ["BUNDLED", "Estimator", "Model", "ModelLike", "load_model"]
