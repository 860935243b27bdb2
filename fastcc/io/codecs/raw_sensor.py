"""A RAW file's sensor data. Every call to LibRaw that decodes or demosaics is here."""

import contextlib
import io
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO

import numpy as np
import rawpy

from ...errors import FastccError
from ..formats import check_size, not_rgb
from ..metadata import upright
from .raw_tags import RawTags

# LibRaw's `flip`, as an EXIF orientation.
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)
_PERIODS = (2, 4, 6, 8, 16)
# LibRaw demosaics X-Trans in tiles of this side, and refuses a smaller picture.
_X_TRANS_TILE = 512
_LINEAR = {"gamma": (1, 1), "no_auto_bright": True, "adjust_maximum_thr": 0, "output_bps": 16}
_SENSOR_COLOURS = {**_LINEAR, "output_color": rawpy.ColorSpace.raw}


@contextlib.contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except rawpy.LibRawError as error:
        reason = " ".join(part.decode() if isinstance(part, bytes) else str(part) for part in error.args)
        raise FastccError(f"it is damaged, or a RAW format that LibRaw does not know ({reason})") from error


def opened(file: BinaryIO) -> Any:
    """Never closed: arrays are views of LibRaw's memory, and keep it alive."""
    raw = rawpy.RawPy()
    file.seek(0)
    raw.open_buffer(file)
    check_size(raw.sizes.raw_width, raw.sizes.raw_height)
    return raw


def _on_new_thread(work: Callable[..., Any], **options: Any) -> Any:
    """OpenMP ties its workers to the calling thread. A fork loses them, and that thread would hang."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work, **options).result()


class Sensor:
    """Unpacked counts, as stored. `visible` is the view of `counts` that starts at `corner`.

    `colours` is one period of a mosaic from that corner: 0 for red, 1 for green, 2 for blue and 3 for a
    second green. It is None where each pixel has every colour. `black` is in the same order.
    `is_rgb` is false for four-colour and diagonal sensors.
    """

    def __init__(self, raw: Any, file: BinaryIO, tags: RawTags) -> None:
        _on_new_thread(raw.unpack)
        if raw.num_colors == 1:
            raise not_rgb("gray")
        sizes = raw.sizes
        self.raw, self.orientation = raw, _ORIENTATIONS[sizes.flip & 7]
        self.counts, self.visible = raw.raw_image, raw.raw_image_visible
        self.corner = sizes.top_margin, sizes.left_margin
        self.is_rgb = raw.color_desc == b"RGBG" and self.visible.shape[:2] == (sizes.height, sizes.width)
        self.colours = self._site_colours() if self.counts.ndim == 2 else None
        self.black, self.white = np.array(raw.black_level_per_channel, float), _white_level(raw)
        self._refuse_cut(file, tags)
        if self.colours is not None and (pattern := tags.black_pattern()) is not None:
            self._flatten_black(pattern, tags)
        self._finished = self.is_rgb and _is_phase_one(file, tags)
        if self._finished:
            self._finish_phase_one()

    def _site_colours(self) -> np.ndarray:
        # rawpy's own `raw_pattern` starts in the margin, where LibRaw's X-Trans lookup is out of range.
        (top, left), span = self.corner, range(2 * _PERIODS[-1])
        block = np.array([[self.raw.raw_color(top + y, left + x) for x in span] for y in span], np.uint8)
        for period in _PERIODS:
            if all(np.array_equal(side[period:], side[:-period]) for side in (block, block.T)):
                break
        return block[:period, :period]

    def _refuse_cut(self, file: BinaryIO, tags: RawTags) -> None:
        """Some decoders read on past the end. Makers may overstate a size, so the pixels must prove it."""
        missing = tags.end - file.seek(0, io.SEEK_END)
        if missing > 0:
            file.seek(0)
            padded = opened(io.BytesIO(file.read() + b"\x55" * min(missing, 4 * self.counts.nbytes)))
            _on_new_thread(padded.unpack)
            if not np.array_equal(padded.raw_image_visible, self.visible):
                raise FastccError(f"it is damaged: its last {missing:,} bytes are missing")

    def _flatten_black(self, pattern: np.ndarray, tags: RawTags) -> None:
        """Shift each count so that one level fits all. What was clipped stays so."""
        down, across = (
            np.arange(size) + start - origin
            for size, start, origin in zip(self.visible.shape, self.corner, tags.origin, strict=True)
        )
        rows = pattern.take(across, 1, mode="wrap") + _deltas(tags, "H", across)
        deltas = _deltas(tags, "V", down)
        level = round(rows.mean() + deltas.mean())
        for line, y, delta in zip(self.visible, down, deltas, strict=True):
            shifted = np.rint(line - rows[y % len(rows)] - delta + level).clip(0, self.white)
            np.copyto(line, shifted, "unsafe", where=line < self.white)
        self.black = np.full(4, float(level))

    def _finish_phase_one(self) -> None:
        """Only LibRaw's processing knows these backs' black levels and flat fields, so take its RGB."""
        pixels = self._processed(**_SENSOR_COLOURS, user_wb=[1.0] * 4, user_flip=0)
        self.counts = self.visible = np.ascontiguousarray(pixels)
        self.corner, self.colours, self.black, self.white = (0, 0), None, np.zeros(4), 65535

    def _processed(self, **options: Any) -> np.ndarray:
        return _on_new_thread(self.raw.postprocess, **options)

    def demosaiced(self, half_size: bool, built_in_matrix: bool) -> np.ndarray:
        """The counts as they now stand, as upright RGB, with no level, gain or curve applied.

        For some old cameras LibRaw has a `built_in_matrix` to sRGB, which it applies but does not tell.
        """
        if self._finished or (self.colours is None and not built_in_matrix):
            return np.ascontiguousarray(upright(self.visible[..., :3], self.orientation))
        is_x_trans = self.colours is not None and len(self.colours) == 6
        too_small = is_x_trans and min(self.visible.shape) < _X_TRANS_TILE
        pixels = self._processed(
            **(_LINEAR if built_in_matrix else _SENSOR_COLOURS),
            no_auto_scale=True,
            user_black=0,
            user_cblack=[0] * 4,
            half_size=half_size,
            demosaic_algorithm=rawpy.DemosaicAlgorithm.VNG if too_small else None,
        )
        return np.ascontiguousarray(pixels)

    def as_linear_srgb(self, black: tuple[float, ...] | None, white: float | None) -> np.ndarray:
        """Upright, and balanced for daylight. `black` and `white` replace the file's levels."""
        levels: dict[str, Any] = {}
        if black is not None:
            levels = {"user_black": 0, "user_cblack": [round(level) for level in black]}
        if black is not None or white is not None:
            levels["user_sat"] = round((white or self.white) - min(black or self.black))
        return self._processed(**_LINEAR, **levels)

    def holds_gains(self, gains: np.ndarray) -> bool:
        """Whether the camera has already applied its as-shot `gains`, as in small RAW and multiple exposures.

        LibRaw knows, but shows it only in what it develops. That is slow, so it is asked only about data
        that looks balanced: a sensor's own colours are seldom as little green as these.
        """
        greenness = np.log(gains[1] ** 2 / (gains[0] * gains[2]))
        if abs(greenness) < 0.1 or self._finished:
            return False
        red, green, blue = samples = self._some_colours()
        if np.mean((np.log(green**2 / (red * blue)) + greenness / 2) * greenness > 0) < 0.2:
            return False
        shot = self._processed(
            **_SENSOR_COLOURS, use_camera_wb=True, half_size=True, highlight_mode=rawpy.HighlightMode.Ignore
        )
        red, green, blue = shot[::8, ::8].mean(axis=(0, 1)) / samples.mean(axis=1) + 1e-9
        return bool(np.log(green**2 / (red * blue)) / greenness < 0.5)

    def _some_colours(self) -> np.ndarray:
        """(3, n), above black, from all over the picture."""
        period = 1 if self.colours is None else len(self.colours)
        height, width = (size - period for size in self.visible.shape[:2])
        down, across = (period * max(1, size // (32 * period)) for size in (height, width))
        if self.colours is None:
            planes = [self.visible[:height:down, :width:across, colour] for colour in range(3)]
        else:
            sites = (np.argwhere(self.colours == colour)[0] for colour in range(3))
            planes = [self.visible[y : y + height : down, x : x + width : across] for y, x in sites]
        return np.maximum(np.reshape(planes, (3, -1)) - self.black[:3, None], 0.5)


def _is_phase_one(file: BinaryIO, tags: RawTags) -> bool:
    file.seek(0)
    return not tags.is_dng and re.search(b"IIII|MMMM", file.read(32)) is not None


def _deltas(tags: RawTags, axis: str, places: np.ndarray) -> np.ndarray:
    return tags.get(f"BlackLevelDelta{axis}", np.zeros(1)).take(places, mode="clip")


def _white_level(raw: Any) -> float:
    """Many sensors stop being linear below the format's maximum, at a level that the maker records."""
    levels = [level for level in raw.camera_white_level_per_channel or () if level > raw.white_level / 2]
    return min([raw.white_level, *levels])
