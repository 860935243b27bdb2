"""BMP and WebP files, through imageio. They have 8 bits, so it loses none."""

from typing import Any, BinaryIO

import imageio.v3 as iio
import numpy as np

from .. import exif
from ..formats import check_size, not_rgb
from ..metadata import Metadata
from .pillow_limit import own_pixel_limit


def decode(file: BinaryIO) -> tuple[np.ndarray, Metadata]:
    with own_pixel_limit():
        image: Any = iio.imopen(file, "r", plugin="pillow")
    with image:
        shape = image.properties(index=0).shape
        check_size(shape[1], shape[0])
        if len(shape) == 2:
            raise not_rgb("gray")
        info = image.metadata(index=0, exclude_applied=False)
        block = info.get("exif", b"").removeprefix(exif.HEADER)
        pictures = image.properties(index=...).n_images or 1
        metadata = Metadata("bmp_webp", info.get("icc_profile"), block, info.get("xmp"), pictures=pictures)
        return image.read(index=0), metadata
