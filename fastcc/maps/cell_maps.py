"""Maps from a model that gives a light for each cell, and needs no windows.

Cells show where the light changes better than by how much, so the map's two sides are estimated anew.
"""

import math
from typing import NamedTuple

import numpy as np

from ..frames.frame import Shot
from ..kernels.cells import CHROMA_SCALE
from ..kernels.guided import sum_neighbours
from ..models import Estimator
from ..models.pixel_net import describe
from ..posterior import Posterior, fuse, separation
from .smoothing import fill_holes

# A map's mean departure in log-chroma: below the first it is noise, and it fades in between the other two.
_NOISE, _RIPPLE = 0.004, (0.008, 0.016)
# How far the map is expected to miss each side's light, as a share of the gap between the sides.
_MISS = 0.3
# The sides' own estimates prove a second light as their `separation` and their gap cross these ranges.
_PROVING_SEPARATION, _PROVING_GAP = (3.5, 8.0), (0.35, 0.5)
# Under two proven lights, the cells' own colours count this much more than the map in placing the border.
_COLOUR_WEIGHT = 2
# A side with fewer usable cells than this is too small to estimate alone.
_FEWEST_CELLS = 12


class _Split(NamedTuple):
    """`along` is at most 0 on the first of the `sides`. `proof`, up to 1, says that `lights` differ."""

    along: np.ndarray
    sides: list[np.ndarray]
    lights: list[Posterior]
    proof: float


def refine_cells(
    cells: np.ndarray, overall: Posterior, estimator: Estimator, planes: np.ndarray, shot: Shot
) -> np.ndarray | None:
    """Finish what `Estimator.locate_cells` gave. None if there is no sign of a second light."""
    known = np.isfinite(cells[0])
    centre = np.array(overall[:2], np.float32)[:, None, None]
    ripple = float(np.abs(cells - centre)[:, known].mean()) if known.any() else 0.0
    if ripple <= _NOISE:
        return None
    cells, strength = fill_holes(cells, known), _ramp(ripple, _RIPPLE)
    if split := _split(_main_departure(cells, known), known, estimator, planes, shot):
        if split.proof:
            split = _split(_redrawn(split, known, planes), known, estimator, planes, shot) or split
        cells, strength = _anchored(cells, split), max(strength, split.proof)
    return centre + strength * (cells - centre) if strength else None


def _ramp(value: float, ends: tuple[float, float]) -> float:
    return min(max((value - ends[0]) / (ends[1] - ends[0]), 0.0), 1.0)


def _main_departure(cells: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Each cell's distance from the mean, along the direction in which the map varies most."""
    spread = cells[:, known] - (mean := cells[:, known].mean(axis=1))[:, None]
    (uu, uv), (_, vv) = (spread @ spread.T).tolist()
    angle = math.atan2(2 * uv, uu - vv) / 2
    return math.cos(angle) * (cells[0] - mean[0]) + math.sin(angle) * (cells[1] - mean[1])


def _split(
    along: np.ndarray, known: np.ndarray, estimator: Estimator, planes: np.ndarray, shot: Shot
) -> _Split | None:
    """Estimate each side alone, unless one is too small."""
    sides = [known & (along <= 0), known & (along > 0)]
    rows, columns = (np.arange(n) * m // n for n, m in zip(planes.shape[1:], known.shape, strict=True))
    parts = [planes * side.take(rows, 0).take(columns, 1) for side in sides]
    peaks = [part.max() for part in parts]
    if min(map(np.count_nonzero, sides)) < _FEWEST_CELLS or min(peaks) <= 0:
        return None
    first, second = (estimator.locate(part / peak, shot) for part, peak in zip(parts, peaks, strict=True))
    proof = _ramp(separation(first, second), _PROVING_SEPARATION)
    return _Split(
        along, sides, [first, second], proof * _ramp(math.dist(first[:2], second[:2]), _PROVING_GAP)
    )


def _redrawn(split: _Split, known: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """A better `along`: each neighbourhood votes for the light that its colours are nearer to."""
    along, (low, high), (first, second), proof = split
    step = np.subtract(second[:2], first[:2])
    colours = (step / (CHROMA_SCALE * step @ step) @ describe(planes)[0][1:3]).reshape(known.shape)
    middle = (np.median(colours[low]) + np.median(colours[high])) / 2
    votes = np.array([np.clip(colours - middle, -0.5, 0.5) * known, known], np.float32)
    nearby = np.empty_like(votes)
    sum_neighbours(votes, nearby)
    sum_neighbours(nearby, votes)
    weight, gap = proof * _COLOUR_WEIGHT, float(along[high].mean() - along[low].mean())
    return (along + weight * gap * votes[0] / np.maximum(votes[1], 1)) / (1 + weight)


def _anchored(cells: np.ndarray, split: _Split) -> np.ndarray:
    """Move each side towards its own estimate. Proof takes it nearly all the way."""
    along, sides, lights, proof = split
    low, high = (float(along[side].mean()) for side in sides)
    variance = (_MISS * (high - low)) ** 2 + (proof * math.dist(lights[0][:2], lights[1][:2])) ** 2
    share = np.clip((along - low) / (high - low), 0, 1)
    anchored = cells.copy()
    for side, light, weight in zip(sides, lights, (1 - share, share), strict=True):
        u, v = cells[:, side].mean(axis=1).tolist()
        fused = fuse(Posterior(u, v, variance, 0.0, variance), light)
        anchored += np.array([fused[0] - u, fused[1] - v], np.float32)[:, None, None] * weight
    return anchored
