"""How gray the colour charts' gray patches come out: `python -m bench.chart_grays [MODEL...]`."""

import sys

import numpy as np
import rawpy
from tabulate import tabulate

import fastcc
from fastcc.colour.spaces import SRGB_CURVE, angular_error
from tests.conftest import SHARED
from tests.io.charts import GRAY_PATCHES, patch_rectangles


def tint(picture, name):
    """The mean angle in degrees between the gray patches of 16-bit sRGB and true gray."""
    patches = [picture[y : y + h, x : x + w] for x, y, w, h in patch_rectangles(name, *picture.shape[:2])]
    return angular_error([SRGB_CURVE.decode(p / 65535).mean(axis=(0, 1)) for p in patches], np.ones(3)).mean()


def measure(name, models):
    path = SHARED / "formats/raw" / name
    photo = fastcc.read(path)
    cards = [
        fastcc.io.card_light(photo, patch) for patch in patch_rectangles(name, photo.height, photo.width)
    ]
    truth = np.mean([card.illuminant for card in cards], axis=0)
    row = [name]
    for light in [*(fastcc.estimate(photo, model) for model in models), cards[0]]:
        row.append(
            f"{angular_error(light.illuminant, truth):.1f} / {tint(photo.balanced(light).data, name):.1f}"
        )
    row.append(f"- / {tint(photo.balanced(fastcc.estimate_map(photo)).data, name):.1f}")
    for setting in ("use_auto_wb", "use_camera_wb"):
        with rawpy.imread(str(path)) as raw:
            picture = raw.postprocess(gamma=(2.4, 12.92), output_bps=16, **{setting: True})
            light = 1 / np.array(raw.auto_whitebalance[:3])
        row.append(f"{angular_error(light, truth):.1f} / {tint(picture, name):.1f}")
    return row


if __name__ == "__main__":
    models = sys.argv[1:] or ["default"]
    print("Degrees from gray: in the sensor's colours / in the developed picture's linear sRGB")
    headers = ["file", *models, "gray card", "local", "LibRaw auto", "as shot"]
    print(tabulate([measure(name, models) for name in GRAY_PATCHES], headers, "github"))
