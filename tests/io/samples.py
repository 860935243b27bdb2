"""Simulated picture files."""

import imagecodecs
import numpy as np
import tifffile
from PIL import Image

from fastcc.colour.spaces import SRGB_CURVE
from tests.scenes import LIGHT, scene

BAYER = np.array([[0, 1], [1, 2]])
X_TRANS = np.array(
    [["RGB".index(c) for c in row] for row in ("GGRGGB", "GGBGGR", "BRGRBG", "GGBGGR", "GGRGGB", "RBGBRG")]
)
XYZ_TO_CAMERA = np.array([[0.65, -0.12, -0.09], [-0.38, 1.16, 0.25], [-0.04, 0.15, 0.6]])
BLACK, WHITE = 256, 4095


def photograph(seed=0, light=(1, 0.8, 0.55), height=96, width=128):
    return np.rint(255 * SRGB_CURVE.encode(scene(height, width, np.array(light), seed))).astype(np.uint8)


def save_jpeg(path, pixels=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(photograph() if pixels is None else pixels).save(path, "JPEG", quality=95, **options)
    return path


def save_png(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(imagecodecs.png_encode(pixels))
    return path


def sensor_counts(seed=0, light=LIGHT):
    return np.rint(scene(96, 128, light, seed) * 4000).astype(np.uint16)


def fractions(code, values, kind="2i"):
    return (
        code,
        kind,
        np.size(values),
        [n for value in np.ravel(values) for n in (round(value * 1e4), 10_000)],
    )


def save_dng(
    path,
    linear,
    pattern=BAYER,
    orientation=1,
    model="One",
    colours=(0, 1, 2),
    margin=0,
    extra=(),
    black=BLACK,
):
    """`linear` is (H, W, channels) from 0 to 1. With no `pattern`, the DNG is linear.

    `margin` is one number, or (top, left). `extra` holds tags, which replace any of the same code.
    """
    counts = np.rint(black + linear.clip(0, 1) * (WHITE - BLACK)).astype(np.uint16)
    matrix = XYZ_TO_CAMERA if len(colours) == 3 else np.vstack([XYZ_TO_CAMERA, [0.2, 0.6, 0.1]])
    tags = [
        (50706, "B", 4, (1, 4, 0, 0)),
        (271, "s", 0, "Simulated"),
        (272, "s", 0, model),
        (274, "H", 1, orientation),
        (50714, "H", 1, BLACK),
        (50717, "H", 1, WHITE),
        fractions(50721, matrix),
        (50778, "H", 1, 21),
    ]
    if pattern is not None:
        y, x = np.indices(counts.shape[:2])
        top, left = np.broadcast_to(margin, 2).tolist()
        counts = np.pad(counts[y, x, pattern[y % len(pattern), x % len(pattern)]], ((top, 0), (left, 0)))
        tags += [
            (33421, "H", 2, pattern.shape),
            (33422, "B", pattern.size, np.array(colours)[pattern].ravel().tolist()),
            (50710, "B", len(colours), colours),
            (50829, "I", 4, (top, left, *counts.shape)),
        ]
    tags = list({tag[0]: tag for tag in (*tags, *extra)}.values())
    photometric = "linear_raw" if pattern is None else "cfa"
    planar = "contig" if pattern is None else None
    tifffile.imwrite(
        path, counts, photometric=photometric, planarconfig=planar, extratags=tags, metadata=None
    )
    return path
