"""A frame: pixels in their own memory, and what is known about them."""

import functools
import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..colour.camera import Camera
from ..colour.shading import Shading, checked_crop
from ..colour.spaces import LINEAR_CURVE, SRGB_CURVE, Curve, Profile
from ..errors import FastccError
from .layouts import NO_BLACK, BayerPixels, Pixels
from .memory import Sizes
from .names import find_layout
from .shot import UNKNOWN_SHOT, Shot
from .yuv import with_colours

ENCODINGS = ("camera", "srgb", "linear")
MAX_SIDE = 1_000_000
_NO_SIZES = Sizes()


class Frame:
    """An array or camera buffer, never copied, with whatever is known about it.

    data: an array, a buffer such as `bytes`, a DLPack tensor, or a tuple of YUV planes.
    layout: "rgb", "bgr", "rgba", "bgra", or a name from ffmpeg, GStreamer, V4L2, libcamera, ROS or GenICam.
    encoding: "camera" (linear sensor RGB), "srgb", or "linear" (linear sRGB).
    black, white: in the data's own counts. `black` is one number, (R, G, B) or (R, Gr, Gb, B).
        `declared` says whether each was given. If not, a trained model's own is used.
    width: in pixels, when rows are padded.
    height, stride, offsets: for a flat buffer. `stride` is in bytes: one number, or one for each plane.
        `offsets` gives each plane's first byte, where the buffer's size does not settle them.
    camera: the sensor's calibration.
    crop: the part of the sensor that a Bayer frame shows, as (x, y, width, height) in shares from 0 to 1.
        It places the camera's lens shading. By default, the whole sensor.
    camera_name, shutter, f_number, iso: for models trained with metadata.
    profile: the RGB space of an "srgb" or "linear" frame whose primaries or curve are not sRGB's.
    yuv_matrix, yuv_range: "bt601", "bt709" or "bt2020"; "limited" or "full". By default BT.601, and
        limited but for ffmpeg's yuvj names.

    >>> Frame(bytes(1920 * 1080 * 3 // 2), "yuv420p", width=1920, height=1080)
    Frame(1920×1080 YUV420 uint8, encoding='srgb')
    """

    __slots__ = (
        "black",
        "camera",
        "crop",
        "data",
        "declared",
        "encoding",
        "layout",
        "pixels",
        "profile",
        "shot",
        "white",
    )

    def __init__(
        self,
        data: Any,
        layout: str = "rgb",
        encoding: str | None = None,
        black: ArrayLike | None = None,
        white: float | None = None,
        width: int | None = None,
        camera: Camera | None = None,
        *,
        height: int | None = None,
        stride: int | Sequence[int] | None = None,
        offsets: Sequence[int] | None = None,
        crop: Sequence[float] | None = None,
        camera_name: str | None = None,
        shutter: float | None = None,
        f_number: float | None = None,
        iso: float | None = None,
        profile: Profile | None = None,
        yuv_matrix: str | None = None,
        yuv_range: str | None = None,
    ) -> None:
        found = find_layout(layout)
        if yuv_matrix or yuv_range:
            found = with_colours(found, yuv_matrix, yuv_range)
        declared = (width, height, stride, offsets)
        unsized = width is None and height is None and stride is None and offsets is None
        pixels = found.family(found.family.memory(data), found, _NO_SIZES if unsized else Sizes(*declared))
        if pixels.height > MAX_SIDE or pixels.width > MAX_SIDE:
            raise FastccError(
                f"a frame may be at most {MAX_SIDE:,} pixels a side; got {pixels.width}×{pixels.height}"
            )
        self.pixels: Pixels = pixels
        self.data, self.layout = pixels.data, found.name

        encoding = encoding or pixels.encoding
        self.encoding = encoding if encoding is None else check_encoding(encoding)
        self.white = self.pixels.white if white is None else _positive(white, "white")
        self.black = NO_BLACK if black is None else _black_levels(black, self.white)
        self.declared = black is not None, white is not None
        if camera is not None and not isinstance(camera, Camera):
            raise FastccError(f"camera must be a fastcc.Camera; got {camera!r}. A name goes in camera_name=")
        self.camera = camera
        self.crop = crop if crop is None else checked_crop(crop)
        if profile is not None and not is_rendered(encoding):
            raise FastccError(f"a profile needs encoding='srgb' or 'linear'; got {encoding!r}")
        self.profile = profile
        self.shot = UNKNOWN_SHOT
        if camera_name or shutter or f_number or iso:
            exposure = {"shutter": shutter, "f_number": f_number, "iso": iso}
            self.shot = Shot(camera_name, *(_exposure(value, name) for name, value in exposure.items()))

    @property
    def height(self) -> int:
        return self.pixels.height

    @property
    def width(self) -> int:
        return self.pixels.width

    @property
    def shading(self) -> Shading | None:
        """Gains that undo the lens's shading, over the whole sensor. Processed frames hold them already."""
        camera = self.camera
        return camera.shading if camera is not None and isinstance(self.pixels, BayerPixels) else None

    def encoding_under(self, bare_encoding: str | None) -> str | None:
        """What the pixels are taken to be, given what a user's model expects of undeclared arrays."""
        if self.encoding or bare_encoding:
            return self.encoding or bare_encoding
        if self.pixels.white == 255:
            return "srgb"
        return None if self.camera is None else "camera"

    def transfer(self, encoding: str | None) -> tuple[float | None, Curve]:
        """The white level, if known, and the curve that apply under `encoding`."""
        if encoding != "srgb":
            return self.white, LINEAR_CURVE
        white = self.white or _full_scale(self.pixels.dtype)
        return white, SRGB_CURVE if self.profile is None else self.profile.curve

    def __repr__(self) -> str:
        return (
            f"Frame({self.width}×{self.height} {self.layout} {self.pixels.dtype}, encoding={self.encoding!r})"
        )


Image = Frame | ArrayLike


def as_frame(image: Image) -> Frame:
    return image if isinstance(image, Frame) else Frame(image)


def is_rendered(encoding: str | None) -> bool:
    """Whether pixels are a finished picture's, and not a sensor's. A light means another colour in each."""
    return encoding in ("srgb", "linear")


def check_encoding(encoding: str | None) -> str | None:
    if encoding is not None and encoding not in ENCODINGS:
        raise FastccError(f"unknown encoding {encoding!r}; use one of {ENCODINGS}, or None")
    return encoding


@functools.cache
def _full_scale(dtype: np.dtype) -> float:
    if dtype.kind == "f":
        return 1.0
    if dtype.kind == "u" and dtype.itemsize == 2:
        return 65535.0
    raise FastccError(f"sRGB stored as {dtype} has no usual white level; declare one, such as white=255")


def _positive(value: Any, name: str) -> float:
    if not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise FastccError(f"{name} must be a positive number; got {value!r}")
    return float(value)


def _exposure(value: Any, name: str) -> float | None:
    """Files write 0 for an unknown exposure, and tables NaN."""
    return None if not value or value != value else _positive(value, name)


def _black_levels(black: Any, white: float | None) -> tuple[float, ...]:
    """(R, Gr, Gb, B)."""
    try:
        levels = [float(black)] if isinstance(black, Real) else np.asarray(black, float).ravel().tolist()
    except (TypeError, ValueError):
        levels = []
    if len(levels) not in (1, 3, 4) or not all(0 <= level < math.inf for level in levels):
        raise FastccError(f"black must be 1, 3 or 4 numbers, none negative; got {black!r}")
    if white is not None and max(levels) >= white:
        raise FastccError(
            f"black ({black!r}) must be below white ({white:g}), in the data's own counts. "
            "libcamera reports black on a 16-bit scale: shift it right by 16 - bits"
        )
    if len(levels) == 3:
        levels.insert(1, levels[1])
    return tuple(levels * (4 // len(levels)))
