"""Compiling ahead of time, so that no frame waits for the compiler."""

from collections.abc import Iterator

import numpy as np

from .balancing.correction import balance
from .colour.camera import Camera
from .errors import FastccError
from .estimation import estimate
from .frames.frame import Frame
from .kernels import storing
from .maps.estimation import estimate_map
from .models import BUNDLED
from .tracking.tracker import Tracker

# Frames this large are read in blocks, and thumbnails by the pixel.
_SIDE = 128


def warmup() -> None:
    """Compile and store the kernels for every bundled model, buffer layout and usual dtype.

    Later processes on the same kind of processor load them, even from a read-only install.
    """
    if not storing.can_store():
        raise FastccError(
            "there is nowhere to keep compiled code: fastcc's own folder and the home folder are read-only. "
            "Run this as the user who installed fastcc, or set NUMBA_CACHE_DIR to a writable folder"
        )
    y, x = np.ogrid[:_SIDE, :_SIDE]
    picture = 0.5 + 0.4 * np.sin((x + 2 * y)[..., None] / np.array([7, 11, 13]))
    for model in BUNDLED:
        estimate_map(picture, model)
    estimate(Frame(picture, camera=Camera.from_gray_card((0.5, 1, 0.7))), mask=x > y)
    for frame in _writable_frames(picture):
        balance(frame)
        balance(frame, estimate_map(frame))
    for channels in (3, 4):
        balance(Frame(np.ones((600, 600, channels), np.uint16), encoding="srgb"), (0.5, 1, 0.7))
    for frame in _packed_frames(picture):
        Tracker(local=True).update(frame, applied=(1.5, 1, 1.5))


def _writable_frames(picture: np.ndarray) -> Iterator[Frame]:
    for dtype, white in ((np.uint8, 255), (np.uint16, 65535), (np.float32, 1), (np.float64, 1)):
        data = (picture * white).astype(dtype)
        for encoding in ("camera", "srgb"):
            yield Frame(data, encoding=encoding)
            yield Frame(data[::2, ::2], "bgr", encoding)
            yield Frame(np.dstack([data, data[..., 0]]), "rgba", encoding)
        if white > 1:
            yield Frame(data[..., 0].copy(), f"SRGGB{white.bit_length()}")


def _packed_frames(picture: np.ndarray) -> Iterator[Frame]:
    octets = (255 * picture[:96, :, 0]).astype(np.uint8)
    for layout in ("SRGGB10_CSI2P", "SRGGB12_CSI2P", "SRGGB14_CSI2P", "NV12"):
        yield Frame(octets, layout, width=64)
