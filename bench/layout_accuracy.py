"""How far each camera buffer's estimate is from that of the same photograph as RGB.

python -m bench.layout_accuracy [MODEL...]
"""

import sys

import numpy as np
from tabulate import tabulate

import fastcc
from fastcc.colour.spaces import angular_error
from tests import buffers
from tests.conftest import SHARED

RAW = ["SRGGB8", "SRGGB10", "SGRBG10_CSI2P", "SGBRG12_CSI2P", "SBGGR14_CSI2P", "SBGGR16"]
YUV = [("NV12", "bt601", "limited"), ("YUV420", "bt709", "full"), ("YUYV", "bt601", "limited")]


def pairs(linear, light):
    """Each layout's name, its frame, and the same picture as RGB."""
    sensor = fastcc.Frame(linear, encoding="camera", white=1)
    for layout in RAW:
        yield layout, fastcc.Frame(buffers.bayer(linear, layout), layout), sensor
    # Half the cast is left, as in a picture whose gains are wrong.
    picture = buffers.srgb8(linear * np.sqrt(light[1] / light))
    for layout, matrix, span in YUV:
        data = buffers.yuv(picture, layout, matrix, span == "full")
        yield (
            f"{layout} {matrix} {span}",
            fastcc.Frame(data, layout, yuv_matrix=matrix, yuv_range=span),
            picture,
        )


def main(models):
    data = fastcc.load_dataset(SHARED / "data" / "intel-tau-384x256")
    gaps = {}
    for image, light in zip(data.images, data.illuminants, strict=True):
        for name, *frames in pairs(image.data / image.data.max(), light):
            lights = np.array(
                [[fastcc.estimate(frame, model).illuminant for model in models] for frame in frames]
            )
            gaps.setdefault(name, []).append(angular_error(*lights))
    print(f"Mean degrees from RGB over {len(data.images)} photographs made into buffers. The target is 0.5.")
    print(
        tabulate(
            [[name, *np.mean(gaps[name], axis=0)] for name in gaps], ["layout", *models], "github", ".2f"
        )
    )


if __name__ == "__main__":
    main(sys.argv[1:] or ["default", "ffcc", "gray-world"])
