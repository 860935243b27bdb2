"""Keeping windows from taking a coloured surface for a light.

The lights of one scene differ mostly in temperature. So each window is fused with a belief that is
centred on the overall light and long on that axis, and a window that it cannot explain is distrusted.
"""

import numpy as np

from ..kernels.anchors import anchor_windows
from ..posterior import Posterior

# From daylight towards tungsten in log-chroma, and across that; then how far lights stray on each.
_AXES = np.array([[-0.6, 0.8], [0.8, 0.6]])
_DEVIATIONS = np.array([0.5, 0.03])
# A window this many squared deviations from the belief is as likely a surface as a light.
_SUSPECT = 5.0
# A window has leant on FFCC's prior already, and much of its doubt is the camera's, which all windows share.
# So only this share of its covariance counts.
_OWN_DOUBT = np.array([1, 1, 0.1, 0.1, 0.1])
_PRIOR = tuple((_AXES.T * _DEVIATIONS**2 @ _AXES)[(0, 0, 1), (0, 1, 1)].tolist())


def anchored(posteriors: np.ndarray, overall: Posterior) -> np.ndarray:
    """Float32 lights (2, rows, columns), from windows' `posteriors` (rows, columns, 5)."""
    lights = np.empty((2, *posteriors.shape[:2]), np.float32)
    uu, uv, vv = _PRIOR
    # The overall light may itself be off, and a window that disagrees is then less suspect.
    belief = overall.u, overall.v, uu + overall.uu, uv + overall.uv, vv + overall.vv
    anchor_windows(posteriors.reshape(-1, 5) * _OWN_DOUBT, belief, _SUSPECT, lights.reshape(2, -1))
    return lights
