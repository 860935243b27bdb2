"""Training FFCC."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from ..colour import to_uv
from ..errors import FastccError
from ..frame import Shot
from ..kernels.ffcc_losses import to_spectra
from ..kernels.fourier import make_plan
from ..kernels.histograms import Grid, count_votes
from ..models.augmented import USUAL, augment, checked_names
from ..models.ffcc import BINS, Ffcc
from .dataset import Dataset
from .distortion import crop
from .ffcc_objective import Basis, Objective
from .optimisers import lbfgs
from .shot_network import JointObjective, shots_of

DEPTHS = (2, 4, 6)
# λ for each kind of map, divided by the number of photographs to give the one used.
_PIXEL_STIFFNESS, _EDGE_STIFFNESS, _GAIN_STIFFNESS, _BIAS_STIFFNESS = 2**-16.5, 2**-16, 2**-4, 2**-15.5
_CONVEX_STEPS, _LIKELIHOOD_STEPS = 6, 40
_BLENDED_STEPS = 64
# Each photograph gives this many examples, until there are enough.
_VARIANTS, _ENOUGH = 3, 4000


@dataclass
class Design:
    """The shape of a model, and how it is fitted. `depth` is None without metadata."""

    photographs: int
    bins: int = 64
    span: float | None = None
    histograms: Sequence[str] = USUAL
    gain: bool = True
    depth: int | None = None
    faintest: float = 1 / 256
    lean: float = 0.0
    spread: float = 1.0

    def __post_init__(self) -> None:
        self.histograms = checked_names(self.histograms)
        if self.bins not in BINS:
            raise FastccError(f"bins must be one of {BINS}; got {self.bins!r}")
        if self.depth not in (None, *DEPTHS):
            raise FastccError(f"depth must be one of {DEPTHS}; got {self.depth!r}")
        if self.span is not None and not (isinstance(self.span, Real) and 0.5 <= self.span <= 16):
            raise FastccError(f"span must be from 0.5 to 16 in log-chroma, or None; got {self.span!r}")

    def grid(self, lights: np.ndarray) -> Grid:
        """Centred on `lights` (N, 2), and unless told otherwise, wide enough for them."""
        low, high = lights.min(axis=0), lights.max(axis=0)
        width = (self.span or max(2, (high - low).max() + 0.5)) / self.bins
        first_u, first_v = (low + high) / 2 - width * (self.bins - 1) / 2
        # Rounded as the model file's reader will.
        return tuple(np.array([first_u, first_v, width, self.faintest], np.float32).tolist())

    def basis(self) -> Basis:
        filters = [
            _EDGE_STIFFNESS if name in ("spread", "deviation") else _PIXEL_STIFFNESS
            for name in self.histograms
        ]
        gain = _GAIN_STIFFNESS if self.gain else np.inf
        return Basis(np.array([*filters, gain, _BIAS_STIFFNESS]) / self.photographs, self.bins)


def fit(
    data: Dataset,
    bins: int = 64,
    span: float | None = None,
    histograms: Sequence[str] = USUAL,
    gain: bool = True,
    metadata: bool = False,
    depth: int = 2,
    seed: int = 0,
) -> Ffcc:
    """Fit FFCC to whole images."""
    design = Design(len(data), bins, span, histograms, gain, depth if metadata else None)
    design.spread = overconfidence(len(data))
    grid, rng = design.grid(to_uv(data.illuminants)), np.random.default_rng(seed)
    owners = np.arange(max(len(data), min(_VARIANTS * len(data), _ENOUGH))) % len(data)

    def example(number: int, owner: int) -> np.ndarray:
        """A photograph; then a crop of it; then a crop with a strip of another scene under its light."""
        own = data.samples(owner).planes
        if number < len(data):
            return histograms_of(own, design, grid)
        counts = histograms_of(_rescaled(crop(own, rng, 0.5)), design, grid)
        if number < 2 * len(data):
            return counts
        other = int(rng.integers(len(data)))
        gains = (data.illuminants[owner] / data.illuminants[other]).astype(np.float32)
        guest = data.samples(other).planes
        strip = crop(guest, rng, 0.3)[:, : guest.shape[1] // 3 + 1] * gains[:, None, None]
        return counts + histograms_of(_rescaled(strip), design, grid)

    shots = shots_of(data, owners) if metadata else []
    counts = itertools.starmap(example, enumerate(owners.tolist()))
    return solve(counts, to_uv(data.illuminants)[owners], design, grid, shots, seed)


def overconfidence(photographs: int) -> float:
    """How much the variance on new images exceeds that on the training set, as measured on NUS."""
    return (1.08 + 28 / (photographs + 10)) ** 2


def _rescaled(planes: np.ndarray) -> np.ndarray:
    return planes / (planes.max() or np.float32(1))


def histograms_of(planes: np.ndarray, design: Design, grid: Grid) -> np.ndarray:
    return count_votes(*augment(planes, tuple(design.histograms)), grid, design.bins)


def objective_of(counts: Iterable[np.ndarray], lights: np.ndarray, design: Design, grid: Grid) -> Objective:
    spectra = np.empty((len(lights), (len(design.histograms) + 1) // 2, 2 * design.bins**2), np.float32)
    for histograms, out in zip(counts, spectra, strict=True):
        to_spectra(histograms, make_plan(design.bins), out)
    return Objective(spectra, (lights - grid[:2]) / grid[2], design.basis(), design.bins, grid[2])


def solve(
    counts: Iterable[np.ndarray],
    lights: np.ndarray,
    design: Design,
    grid: Grid,
    shots: Sequence[Shot] = (),
    seed: int = 0,
) -> Ffcc:
    """Fit examples: each one's histograms on `grid`, its light in log-chroma, and its metadata if used."""
    objective, basis = objective_of(counts, lights, design, grid), design.basis()
    if design.depth is None:
        start = lbfgs(objective.convex, np.zeros(basis.size), _CONVEX_STEPS)
        unknowns, network = lbfgs(objective.likelihood, start, _LIKELIHOOD_STEPS)[None], None
    else:
        joint = JointObjective(objective, shots, basis.size, design.depth, np.random.default_rng(seed))
        unknowns, network = joint.split(lbfgs(joint, joint.start, _BLENDED_STEPS))
    return Ffcc(basis.maps(unknowns), tuple(design.histograms), grid, (design.lean, design.spread), network)
