"""The shape of an FFCC model, and fitting one to examples."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...colour.spaces import to_uv
from ...errors import FastccError
from ...frames.frame import UNKNOWN_SHOT, Shot
from ...kernels.ffcc_losses import to_spectra
from ...kernels.fourier import make_plan
from ...kernels.histograms import Grid, count_votes
from ...models.augmented import USUAL, augment, checked_names
from ...models.ffcc import BINS, Ffcc
from ..optimisers import lbfgs
from .objective import Basis, Objective
from .shot_network import JointObjective

DEPTHS = (2, 4, 6)
# λ for each kind of map, times the number of photographs.
_PIXEL_STIFFNESS, _EDGE_STIFFNESS, _GAIN_STIFFNESS, _BIAS_STIFFNESS = 2**-16.5, 2**-16, 2**-4, 2**-15.5
# Past this many, smoother weights were still better on held-out images.
_MOST_PHOTOGRAPHS = 500
# L-BFGS steps: two stages on a first batch, then rounds on fresh ones. With metadata there is one stage.
_CONVEX_STEPS, _FIRST_STEPS, _ROUND_STEPS, _BLENDED_STEPS = 6, 12, 15, 64
# About the length of a good first step from zero, and from an earlier fit.
_COLD_STEP, _WARM_STEP = 0.06, 0.02


class Example(NamedTuple):
    """Histograms from `Design.count`, and the RGB light."""

    counts: np.ndarray
    light: np.ndarray
    shot: Shot = UNKNOWN_SHOT


@dataclass
class Design:
    """`lights` (N, 3) are those that the grid must hold, and `photographs` sets the regularisation.

    `depth` is None without metadata. `faintest`, `lean` and `spread` go into `Ffcc.grid` and `Ffcc.readout`;
    by default `spread` follows the overconfidence measured on held-out NUS and INTEL-TAU images.
    """

    lights: np.ndarray
    photographs: int
    bins: int = 64
    span: float | None = None
    histograms: Sequence[str] = USUAL
    gain: bool = True
    depth: int | None = None
    faintest: tuple[float, float] = (1 / 256, 1 / 256)
    lean: float = 0.0
    spread: float | None = None

    def __post_init__(self) -> None:
        if self.bins not in BINS:
            raise FastccError(f"bins must be one of {BINS}; got {self.bins!r}")
        if self.depth not in (None, *DEPTHS):
            raise FastccError(f"depth must be one of {DEPTHS}; got {self.depth!r}")
        self.names, self.bins = checked_names(self.histograms), int(self.bins)
        self.grid = self._grid()
        filters = [_EDGE_STIFFNESS if n in ("spread", "deviation") else _PIXEL_STIFFNESS for n in self.names]
        stiffness = np.array([*filters, _GAIN_STIFFNESS if self.gain else np.inf, _BIAS_STIFFNESS])
        self.basis = Basis(stiffness / min(self.photographs, _MOST_PHOTOGRAPHS), self.bins)

    def _grid(self) -> Grid:
        chroma = to_uv(self.lights)
        low, high = chroma.min(axis=0), chroma.max(axis=0)
        needed = (high - low).max()
        span = max(2, needed + 0.5) if self.span is None else self.span
        # Without a lean towards the image's chroma, a light outside the grid could never be the answer.
        least = 0.5 if self.lean else max(0.5, needed)
        if not (isinstance(span, int | float | np.floating) and least <= span <= 16):
            raise FastccError(
                f"span must be from {least:.2f}, the range of the lights in log-chroma, to 16; got {span!r}"
            )
        width = span / self.bins
        first_u, first_v = (low + high) / 2 - width * (self.bins - 1) / 2
        # Rounded as the model file's reader will round them.
        return tuple(np.array([first_u, first_v, width, *self.faintest], np.float32).tolist())

    def count(self, planes: np.ndarray, gains: ArrayLike = (1, 1, 1)) -> np.ndarray:
        """The histograms of some planes times RGB `gains`, rescaled to a maximum of 1."""
        scaled = np.multiply(planes, np.array(gains, np.float32)[:, None, None], order="C")
        scaled /= scaled.max() or 1
        return count_votes(*augment(scaled, self.names), self.grid, self.bins)

    def objective(self, examples: Iterable[Example]) -> tuple[Objective, list[Shot]]:
        lights, shots = [], []
        spectrum = np.empty(((len(self.names) + 1) // 2, 2 * self.bins**2), np.float32)

        def spectra() -> Iterator[np.ndarray]:
            for counts, light, shot in examples:
                lights.append(light)
                shots.append(shot)
                to_spectra(counts, make_plan(self.bins), spectrum)
                yield spectrum

        stacked = np.fromiter(spectra(), np.dtype((np.float32, spectrum.shape)))
        if not lights:
            raise FastccError("no image has usable pixels where its light is known; check the maps and masks")
        places = (to_uv(lights) - self.grid[:2]) / self.grid[2]
        return Objective(stacked, places, self.basis, self.bins, self.grid[2]), shots

    def solve(self, batch: Callable[[int], Iterable[Example]], rng: np.random.Generator) -> Ffcc:
        """Fit `batch(0)` to `batch(3)` in turn. Averaging the last three fits removes much of their noise."""
        if self.depth is None:
            objective, _ = self.objective(batch(0))
            start = lbfgs(objective.convex, np.zeros(self.basis.size), _CONVEX_STEPS, _COLD_STEP)
            fits = [lbfgs(objective.likelihood, start, _FIRST_STEPS)]
            for number in (1, 2, 3):
                objective, _ = self.objective(batch(number))
                fits.append(lbfgs(objective.likelihood, fits[-1], _ROUND_STEPS, _WARM_STEP))
            unknowns, network = np.mean(fits[1:], axis=0)[None], None
        else:
            objective, shots = self.objective(itertools.chain(batch(1), batch(2)))
            joint = JointObjective(objective, shots, self.basis.size, int(self.depth), rng)
            unknowns, network = joint.split(lbfgs(joint, joint.start, _BLENDED_STEPS))
        spread = self.spread or (1.08 + 28 / (self.photographs + 10)) ** 2
        return Ffcc(self.basis.maps(unknowns), self.names, self.grid, (self.lean, spread), network)
