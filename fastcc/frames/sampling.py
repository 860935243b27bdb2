"""From a frame of any size and layout to the small linear planes that models see."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..colour.spaces import Curve
from ..errors import FastccError
from ..kernels.exclusion import border_dropper, mask_applier
from ..kernels.linearisation import convert, linearise
from ..kernels.memory import aligned
from ..kernels.shading import unshade
from ..kernels.stacks import stack_sampler
from ..kernels.words import WORDS
from .flat_field import LEAST_EVENNESS, is_empty_field
from .frame import Frame
from .layouts import RgbPixels, as_words
from .shading import gains_at

GRID = (64, 64)
# A frame whose brightest sample is below this share of white holds only noise.
_DARKEST = 1 / 1024
# A mask that leaves under this share of the grid gets a grid of its own.
_SPARSE_MASK = 0.25
# Samples this even are one colour, but for rounding.
_UNIFORM = 1 - 1e-5
# Compression moves a plain border by up to this share of white: two 8-bit codes.
_BORDER_NOISE = 2 / 255
# Alpha is padding if it is zero on a grid of this many pixels a side.
_ALPHA_PROBES = 256
_GOLDEN = (5**0.5 - 1) / 2


class Samples(NamedTuple):
    """`planes` is float32 (3, h, w): linear RGB scaled to a maximum of 1, and all zero where unusable.

    `usable` counts the other samples, and `flat` says that they show an empty field. `brightest` is
    what was scaled to 1: a share of white if that is known, otherwise counts. `zoomed` samples cover only
    what a mask leaves, so their places are not the frame's.
    """

    planes: np.ndarray
    usable: int
    flat: bool
    brightest: float
    zoomed: bool


def sample(
    frame: Frame, encoding: str | None, mask: ArrayLike | None = None, grid: tuple[int, int] | None = None
) -> Samples:
    """Read the frame on a grid of at most `grid` (rows, columns), at a cost that ignores its size.

    With no `grid`, the usual one is used, and it closes in on a mask that covers little of the frame.
    """
    pixels = frame.pixels
    rows, columns, blocks = _positions(pixels.height, pixels.width, grid or GRID, type(pixels) is RgbPixels)
    gathered = _gather(frame, rows, columns, blocks)
    alpha, zoomed = pixels.alpha, False
    if mask is not None or alpha is not None:
        masks = [] if mask is None else [_checked_mask(mask, frame)]
        masks += [alpha] if alpha is not None and _is_alpha(alpha) else []
        for each in masks:
            kept = _apply(each, frame, rows, columns, blocks, gathered)
            if grid is None and kept < _SPARSE_MASK * gathered[0].size:
                gathered, rows, columns = _gather_within(frame, functools.reduce(np.logical_and, masks))
                zoomed = True
                break

    white, curve = frame.transfer(encoding)
    border_dropper()(gathered, _border_slack(white, encoding))
    usable, evenness, brightest, highest = linearise(gathered, _levels(frame.black, white, curve))
    if white and frame.white == pixels.white and highest > 2 * white:
        _refuse_levels(frame, gathered, white)
    if white and brightest < _DARKEST:
        usable = 0
    planes = gathered[:3]
    if usable and frame.shading is not None:
        scale, evenness = unshade(planes, *gains_at(frame, rows, columns))
        brightest, evenness = brightest * scale, min(evenness, _UNIFORM)
    if frame.profile is not None:
        convert(planes, np.array(frame.profile.to_srgb, np.float32, order="C"))
    flat = evenness > _UNIFORM or (evenness > LEAST_EVENNESS and is_empty_field(planes))
    return Samples(planes, usable, flat, brightest, zoomed)


def sample_stack(
    stack: np.ndarray, frame: Frame, encoding: str | None
) -> tuple[np.ndarray, np.ndarray] | None:
    """`sample` for (N, H, W, 3) pictures like `frame`, or None if they are not so plain.

    Returns planes (N, 3, h, w) and their usable counts. A count is 0 wherever only `sample` can judge.
    """
    pixels = frame.pixels
    if type(pixels) is not RgbPixels or stack.shape[1:] != (pixels.height, pixels.width, 3):
        return None
    if frame.profile is not None or frame.shading is not None:
        return None
    rows, columns, blocks = _positions(pixels.height, pixels.width, GRID, True)
    out = aligned((3 * len(stack) + 1) * len(rows) * len(columns)).reshape(-1, len(rows), len(columns))
    findings = np.empty((len(stack), 4))
    white, curve = frame.transfer(encoding)
    settings = _border_slack(white, encoding), _levels(frame.black, white, curve)
    stack_sampler(stack.dtype, blocks)(as_words(stack), pixels.red, rows, columns, out, *settings, findings)
    usable, evenness, brightest, highest = findings.T
    plain = evenness <= LEAST_EVENNESS
    if white:
        plain &= (brightest >= _DARKEST) & (highest <= 2 * white)
    return out[:-1].reshape(len(stack), 3, *out.shape[1:]), usable * plain


def counts_at(frame: Frame, grid: tuple[int, int]) -> np.ndarray:
    """(3, rows, columns) of the frame's own counts."""
    pixels = frame.pixels
    return _gather(frame, *_positions(pixels.height, pixels.width, grid, type(pixels) is RgbPixels))[:3]


def _border_slack(white: float | None, encoding: str | None) -> float:
    return _BORDER_NOISE * white if white and encoding == "srgb" else 0.0


def _is_alpha(alpha: np.ndarray) -> bool:
    """Many programs leave the fourth byte at zero, and mean nothing by it."""
    height, width = alpha.shape
    if alpha[height // 2, width // 2]:
        return True
    return bool(alpha[:: 1 + height // _ALPHA_PROBES, :: 1 + width // _ALPHA_PROBES].any())


def _apply(
    mask: np.ndarray, frame: Frame, rows: np.ndarray, columns: np.ndarray, blocks: bool, gathered: np.ndarray
) -> int:
    words = WORDS[mask.itemsize]
    return mask_applier(words)(mask.view(words), blocks + frame.pixels.margin, rows, columns, gathered)


def _gather(frame: Frame, rows: np.ndarray, columns: np.ndarray, blocks: bool) -> np.ndarray:
    gathered = np.empty((4, len(rows), len(columns)), np.float32)
    frame.pixels.gather(rows, columns, blocks, gathered, frame.black)
    return gathered


def _gather_within(frame: Frame, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Spread the grid over just the rows and columns that the mask touches."""
    blocks = type(frame.pixels) is not RgbPixels
    step = 1 + blocks
    positions = []
    for axis, limit in enumerate(GRID):
        touched = (
            np.flatnonzero(np.asarray(mask.any(axis=1 - axis))[: mask.shape[axis] - blocks : step]) * step
        )
        chosen = touched[_spread(len(touched), limit)] if len(touched) else np.zeros(1)
        positions.append(chosen.astype(np.uint32))
    rows, columns = positions
    gathered = _gather(frame, rows, columns, blocks)
    _apply(mask, frame, rows, columns, blocks, gathered)
    return gathered, rows, columns


def _spread(length: int, limit: int) -> np.ndarray:
    """One place in each of `limit` equal spans. Steps of the golden ratio keep time with no pattern."""
    count = min(length, limit)
    ends = np.arange(count + 1) * length // count
    return (ends[:-1] + (0.5 + _GOLDEN * np.arange(count)) % 1 * np.diff(ends)).astype(np.uint32)


@functools.lru_cache(maxsize=256)
def _positions(
    height: int, width: int, grid: tuple[int, int], rgb: bool
) -> tuple[np.ndarray, np.ndarray, bool]:
    """Blocks start on even pixels, so every layout of one scene is sampled in the same places."""
    blocks = not rgb or (height >= 2 * grid[0] and width >= 2 * grid[1])
    step = 1 + blocks
    return _spread(height // step, grid[0]) * step, _spread(width // step, grid[1]) * step, blocks


@functools.lru_cache(maxsize=256)
def _levels(black: tuple[float, ...], white: float | None, curve: Curve) -> np.ndarray:
    red, green, other_green, blue = black
    return np.array([red, (green + other_green) / 2, blue, white or 0, *curve], np.float32)


def _checked_mask(mask: ArrayLike, frame: Frame) -> np.ndarray:
    mask = np.asarray(mask)
    if mask.shape != (frame.height, frame.width) or mask.dtype.kind not in "buif":
        raise FastccError(
            f"mask must be booleans of shape {(frame.height, frame.width)}, True where a pixel is used; "
            f"got {mask.dtype} of shape {mask.shape}"
        )
    if mask.dtype.kind == "f" and (low := mask.min()) != (high := mask.max()):
        if not ((mask == low) | (mask == high)).all():
            raise FastccError("a mask has two values, and this holds weights; pass mask > 0.5 or the like")
        return mask == high
    return mask.astype(bool, copy=False)


def _refuse_levels(frame: Frame, gathered: np.ndarray, white: float) -> None:
    """A few stray values are ignored. More mean that the assumed white level is wrong."""
    peaks = gathered[3]
    if np.count_nonzero((peaks > 2 * white) & np.isfinite(peaks)) > peaks.size / 10:
        raise FastccError(
            f"this {frame.layout} frame has values far above {white:g}, its usual white level; "
            "declare white=, or name left-aligned Bayer data as 16-bit, such as SRGGB16"
        )
