"""Fitting samples to the bits that a file format has."""

import dataclasses

import numpy as np

from ..colour.spaces import SRGB_CURVE
from ..errors import FastccError
from ..frames.frame import Frame
from .metadata import Metadata
from .previews import in_srgb_primaries

_STRIP_ROWS = 64
# Sensors count in these, and tools store the counts in a wider type as they are.
_SENSOR_BITS = (10, 12, 14, 16, 24)
# Floats have white at 1, and highlights a few stops above it. Any that go higher are counts.
_BRIGHTEST_FLOAT = 16
_LARGEST_GAIN = 16
_AVIF_BITS = (10, 12)


def is_declared(white: float | None, encoding: str | None, metadata: Metadata) -> bool:
    """Whether the samples' range is known."""
    return bool(white or encoding == "srgb" or metadata.icc or metadata.bits)


def peak(pixels: np.ndarray) -> float:
    """The largest finite colour value, from a sample of the rows."""
    rows = pixels[:: max(1, len(pixels) // 256), :, :3]
    return float(rows.max(initial=0, where=np.isfinite(rows)) if rows.dtype.kind == "f" else rows.max())


def stored_bits(dtype: np.dtype, bits: int | None, kind: str) -> int:
    """How many bits a format keeps of samples of this type, which use `bits` of it if not all."""
    bits = bits or 8 * dtype.itemsize
    if kind == "tiff":
        return bits
    if kind == "jpeg" or bits <= 8:
        return 8
    return 16 if kind == "png" else bits if bits in _AVIF_BITS else _AVIF_BITS[0]


def fitted(pixels: np.ndarray, metadata: Metadata, frame: Frame, kind: str) -> tuple[np.ndarray, Metadata]:
    """The pixels in a type that the format holds. TIFF holds them all."""
    dtype = pixels.dtype
    bits = stored_bits(dtype, metadata.bits, kind)
    if kind == "tiff" or (dtype.kind == "u" and bits == (metadata.bits or 8 * dtype.itemsize)):
        return pixels, metadata
    if kind == "png" and not metadata.bits:
        raise FastccError(f"a PNG holds uint8 or uint16, and would lose {dtype} values; write a TIFF")

    full = 1.0 if dtype.kind == "f" else np.iinfo(dtype).max
    counted = _counted_white(pixels, metadata, frame)
    white = frame.white or counted or full
    black = np.array(frame.black, np.float32)[[0, 1, 3]] / np.float32(white)
    # Few linear bits would band, and viewers would show them dark.
    needs_curve = kind != "png" and (frame.encoding in ("camera", "linear") or (counted or 0) > 255)
    scales = np.array([white] * 3 + [frame.white or full], np.float32)[: pixels.shape[2]]
    reduced = np.empty(pixels.shape, np.uint16 if bits > 8 else np.uint8)
    for top in range(0, len(pixels), _STRIP_ROWS):
        strip = np.nan_to_num(pixels[top : top + _STRIP_ROWS].astype(np.float32) / scales)
        if needs_curve:
            linear = (strip[..., :3] - black) / (1 - black)
            strip[..., :3] = SRGB_CURVE.encode(in_srgb_primaries(linear, frame))
        reduced[top : top + _STRIP_ROWS] = strip.clip(0, 1) * (2**bits - 1) + 0.5
    icc = None if needs_curve else metadata.icc
    return reduced, dataclasses.replace(metadata, bits=bits if bits % 8 else None, icc=icc)


def _counted_white(pixels: np.ndarray, metadata: Metadata, frame: Frame) -> int | None:
    """The range of counts that nothing declares, if they leave the top of their type unused."""
    if is_declared(frame.white, frame.encoding, metadata):
        return None
    highest = peak(pixels)
    # A correction can lift a few counts past the sensor's range, which would cost two stops.
    if metadata.peak and metadata.peak / _LARGEST_GAIN <= highest <= metadata.peak * _LARGEST_GAIN:
        highest = metadata.peak
    if pixels.dtype.kind == "f" and highest <= _BRIGHTEST_FLOAT:
        return None
    # Sixteen-bit words with small values are a dim frame; other types often hold an 8-bit picture.
    depths = _SENSOR_BITS if pixels.dtype.str[1:] == "u2" else (8, *_SENSOR_BITS)
    return next((2**bits - 1 for bits in depths if bits < 8 * pixels.itemsize and highest < 2**bits), None)
