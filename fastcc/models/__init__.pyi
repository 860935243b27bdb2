from ..posterior import Posterior as Posterior
from .catalogue import ModelLike as ModelLike
from .catalogue import load_model as load_model
from .estimator import Estimator as Estimator
from .model import Model as Model
from .registry import BUNDLED as BUNDLED
