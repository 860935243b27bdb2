"""Lays out a TIFF file. tifffile's writer has no EXIF directory, and cannot keep a maker note in place."""

from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import imagecodecs
import numpy as np
from PIL.ExifTags import Base
from tifffile import COMPRESSION, PHOTOMETRIC, PLANARCONFIG, PREDICTOR, SAMPLEFORMAT

from ...errors import FastccError
from .. import directories
from ..directories import LONG, SHORT, Directory, numbers
from ..exif import Tree

_STRIP_BYTES = 2**18
_SAMPLE_FORMATS: dict[str, int] = {"u": SAMPLEFORMAT.UINT, "i": SAMPLEFORMAT.INT, "f": SAMPLEFORMAT.IEEEFP}


class Storage(NamedTuple):
    """`extra_samples` says what each channel after the third is."""

    compressed: bool = False
    planar: bool = False
    bits: int | None = None
    extra_samples: tuple[int, ...] = ()


def write(file: BinaryIO, pixels: np.ndarray, storage: Storage, tree: Tree) -> None:
    """One page, with the tree's tags."""
    order, (height, _, channels) = tree.order, pixels.shape
    planes = [pixels[..., n : n + 1] for n in range(channels)] if storage.planar else [pixels]
    # An even number of rows leaves no padding between strips, which some readers take as one block.
    rows = 2 * max(1, _STRIP_BYTES // (2 * planes[0][0].nbytes))
    predictor = _predictor(pixels.dtype, storage)
    tags = tree.tags | _storage_tags(order, pixels, storage, rows, predictor)

    def directory(start: int, offsets: list[int], sizes: list[int]) -> bytes:
        strips = {Base.StripOffsets: offsets, Base.StripByteCounts: sizes}
        entries = {tag: numbers(order, LONG, *values) for tag, values in strips.items()}
        return directories.packed(tags | entries, order, start)

    space, unknown = directories.Space(tree.fixed), [0] * (len(planes) * -(-height // rows))
    start = space.take(len(directory(0, unknown, unknown)))
    offsets, sizes = [], []
    for strip in _strips(planes, rows, order, storage, predictor):
        sizes.append(memoryview(strip).nbytes)
        offsets.append(space.take(sizes[-1]))
        if offsets[-1] + sizes[-1] >= 2**32:
            raise FastccError("a TIFF holds at most 4 GB; use a smaller type, or tile the picture")
        file.seek(offsets[-1])
        file.write(strip)
    for offset, data in (
        *tree.fixed,
        (start, directory(start, offsets, sizes)),
        (0, directories.header(order, start)),
    ):
        file.seek(offset)
        file.write(data)


def _predictor(dtype: np.dtype, storage: Storage) -> int:
    if not storage.compressed or storage.bits:
        return PREDICTOR.NONE
    if dtype.kind == "f":
        return PREDICTOR.FLOATINGPOINT
    return PREDICTOR.HORIZONTAL if dtype.itemsize < 8 else PREDICTOR.NONE


def _storage_tags(order: str, pixels: np.ndarray, storage: Storage, rows: int, predictor: int) -> Directory:
    height, width, channels = pixels.shape
    longs = {Base.ImageWidth: width, Base.ImageLength: height, Base.RowsPerStrip: min(rows, height)}
    shorts: dict[int, list[int]] = {
        Base.BitsPerSample: [storage.bits or 8 * pixels.itemsize] * channels,
        Base.Compression: [COMPRESSION.ADOBE_DEFLATE if storage.compressed else COMPRESSION.NONE],
        Base.PhotometricInterpretation: [PHOTOMETRIC.RGB],
        Base.SamplesPerPixel: [channels],
        Base.PlanarConfiguration: [PLANARCONFIG.SEPARATE if storage.planar else PLANARCONFIG.CONTIG],
        Base.Predictor: [predictor] * (predictor != PREDICTOR.NONE),
        Base.ExtraSamples: list(storage.extra_samples),
        Base.SampleFormat: [_SAMPLE_FORMATS[pixels.dtype.kind]] * channels * (pixels.dtype.kind != "u"),
    }
    tags: Directory = {tag: numbers(order, LONG, value) for tag, value in longs.items()}
    return tags | {tag: numbers(order, SHORT, *values) for tag, values in shorts.items() if values}


def _strips(
    planes: list[np.ndarray], rows: int, order: Any, storage: Storage, predictor: int
) -> Iterator[Any]:
    for plane in planes:
        for top in range(0, len(plane), rows):
            strip = np.ascontiguousarray(plane[top : top + rows])
            if storage.bits:
                strip = _packed_bits(strip, storage.bits)
            elif predictor == PREDICTOR.FLOATINGPOINT:
                # This predictor has a byte order of its own.
                strip = imagecodecs.floatpred_encode(strip, axis=-2)
            else:
                if predictor == PREDICTOR.HORIZONTAL:
                    strip = imagecodecs.delta_encode(strip, axis=-2)
                strip = strip.astype(strip.dtype.newbyteorder(order), copy=False)
            data: Any = strip.reshape(-1).view(np.uint8)
            yield imagecodecs.deflate_encode(data) if storage.compressed else data


def _packed_bits(strip: np.ndarray, bits: int) -> np.ndarray:
    """Highest bit first, with each row padded to a whole byte."""
    whole = strip.clip(0, 2**bits - 1).astype(strip.dtype.newbyteorder(">")).reshape(len(strip), -1, 1)
    return np.packbits(
        np.unpackbits(whole.view(np.uint8), axis=-1)[..., -bits:].reshape(len(strip), -1), axis=-1
    )
