"""A light for each cell of samples, from the map network."""

import numpy as np

from ..colour.spaces import SRGB_GAMMA
from ..frames.frame import is_rendered
from ..models.either import decoded
from ..models.map_net import MapNet, bundled_map_net
from ..posterior import Posterior
from .smoothing import fill_holes, resize

# A mean departure in log-chroma that nobody could see. A map fades in up to twice this, so video is steady.
_RIPPLE = 0.005
# How often the network looks, and a factor on what it finds. It hedges on real interiors, which are unlike
# its simulated ones. On real sensor data a second look made maps worse.
_ON_PICTURES, _ON_SENSOR_DATA = (2, 1.1), (1, 1.0)


def cell_offsets(
    net: MapNet, planes: np.ndarray, overall: Posterior, rendered: bool, looks: int
) -> np.ndarray:
    """Each cell's departure from `overall`. Each further look is at the planes as corrected so far."""
    offsets = net.offsets(planes, overall, rendered)
    offsets = fill_holes(offsets, np.isfinite(offsets[0]))
    if looks == 1 or np.abs(offsets).mean() <= _RIPPLE:
        return offsets
    evened = planes.copy()
    evened[::2] *= np.exp(resize(offsets, *planes.shape[1:]))
    return offsets + cell_offsets(net, evened / evened.max(), overall, rendered, looks - 1)


def network_cells(planes: np.ndarray, overall: Posterior, encoding: str | None) -> np.ndarray | None:
    """Log-chroma (2, rows, columns), or None if the network sees one light."""
    # An undeclared array has a shoulder if it holds a finished picture's own values.
    coded = encoding is None and overall.shoulder > 0
    scale = SRGB_GAMMA if coded else 1
    linear, rendered = Posterior(scale * overall.u, scale * overall.v), coded or is_rendered(encoding)
    looks, boldness = _ON_PICTURES if rendered else _ON_SENSOR_DATA
    offsets = cell_offsets(bundled_map_net(), decoded(planes) if coded else planes, linear, rendered, looks)
    ripple = float(np.abs(offsets).mean())
    if ripple <= _RIPPLE:
        return None
    share = np.float32(min(1, ripple / _RIPPLE - 1) * boldness / scale)
    return np.array(overall[:2], np.float32)[:, None, None] + share * offsets
