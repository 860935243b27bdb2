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
# The network hedges on real scenes, which are unlike its simulated ones, so its offsets are raised by this.
_BOLDNESS = 1.15
# On finished pictures it also looks again at its own correction. Both would bleach where the first look
# was already bold, so they count half at this offset. On real sensor data a second look made maps worse.
_BOLD = 0.5


def cell_offsets(net: MapNet, planes: np.ndarray, overall: Posterior, rendered: bool) -> np.ndarray:
    """Each cell's departure from `overall`, (2, rows, columns)."""

    def look(planes: np.ndarray) -> np.ndarray:
        found = net.offsets(planes, overall, rendered)
        return fill_holes(found, np.isfinite(found[0]))

    offsets = look(planes)
    if not rendered or np.abs(offsets).mean() <= _RIPPLE:
        return _BOLDNESS * offsets
    evened = planes.copy()
    evened[::2] *= np.exp(resize(offsets, *planes.shape[1:]))
    bolder = _BOLDNESS * (offsets + look(evened / evened.max()))
    return offsets + (bolder - offsets) / (1 + (np.hypot(*offsets) / _BOLD) ** 4)


def network_cells(planes: np.ndarray, overall: Posterior, encoding: str | None) -> np.ndarray | None:
    """Log-chroma (2, rows, columns), or None if the network sees one light."""
    # An undeclared array has a shoulder if it holds a finished picture's own values.
    coded = encoding is None and overall.shoulder > 0
    scale = SRGB_GAMMA if coded else 1
    linear, rendered = Posterior(scale * overall.u, scale * overall.v), coded or is_rendered(encoding)
    offsets = cell_offsets(bundled_map_net(), decoded(planes) if coded else planes, linear, rendered)
    ripple = float(np.abs(offsets).mean())
    if ripple <= _RIPPLE:
        return None
    share = np.float32(min(1, ripple / _RIPPLE - 1) / scale)
    return np.array(overall[:2], np.float32)[:, None, None] + share * offsets
