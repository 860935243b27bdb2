"""BMP and WebP files, through imageio. They have 8 bits, so it loses none."""

from typing import BinaryIO

import imageio.v3 as iio
import numpy as np

from .. import exif
from ..formats import check_size, not_rgb
from ..metadata import Metadata
from .pillow_limit import own_pixel_limit


def decode(file: BinaryIO) -> tuple[np.ndarray, Metadata]:
    with own_pixel_limit():
        image = iio.imopen(file, "r", plugin="pillow")
    with image:
        shape = image.properties(index=0).shape
        check_size(shape[1], shape[0])
        if len(shape) == 2:
            raise not_rgb("gray")
        info = image.metadata(index=0, exclude_applied=False)
        block = info.get("exif", b"").removeprefix(exif.HEADER)
        return image.read(index=0), Metadata("plain", info.get("icc_profile"), block, info.get("xmp"))
