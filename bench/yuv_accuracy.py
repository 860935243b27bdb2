"""How far correcting YUV in its own layout is from decoding it, correcting the RGB and encoding that.

python -m bench.yuv_accuracy
"""

import itertools

import av
import colour
import numpy as np
from tabulate import tabulate

import fastcc
from fastcc.colour.spaces import SRGB_CURVE
from tests import buffers
from tests.conftest import SHARED

CASTS = [(1.0, 0.68, 0.36), (0.5, 0.72, 1.0)]
# Every third pixel each way is scored, which meets every place in a chroma site.
SCORED = np.s_[::3, ::3]


def cast_frames(path):
    """Two 1080p frames of a clip as R'G'B' in 0..255, under a simulated warm cast and a cool one."""
    with av.open(str(path)) as clip:
        for frame, cast in zip(itertools.islice(clip.decode(video=0), 0, None, 20), CASTS, strict=False):
            picture = frame.to_ndarray(width=1920, height=1080, format="rgb24")
            tables = 255 * SRGB_CURVE.encode(SRGB_CURVE.decode(np.arange(256) / 255)[:, None] * cast)
            yield tables[picture, np.arange(3)]


def with_shoulder(light, shoulder):
    """Each correction is measured, whichever the model asks for."""
    overall = getattr(light, "overall", light)
    overall.posterior = overall.posterior._replace(shoulder=shoulder)
    return light


def difference(first, second):
    return colour.delta_E(
        *(colour.XYZ_to_Lab(colour.sRGB_to_XYZ(x[SCORED] / 255)) for x in (first, second))
    ).mean()


def gaps(picture, layout, shoulder):
    frame = fastcc.Frame(buffers.yuv(picture, layout), layout)
    light = with_shoulder(fastcc.estimate(frame), shoulder)
    direct = buffers.decoded(fastcc.Frame(fastcc.balance(frame, light), layout))
    rgb = fastcc.balance(np.rint(buffers.decoded(frame)).astype(np.uint8), light)
    encoded = buffers.decoded(fastcc.Frame(buffers.yuv(rgb, layout), layout))
    return difference(direct, rgb), difference(direct, encoded)


def main():
    rows = []
    for path in sorted((SHARED / "formats" / "video").glob("*.mp4")):
        pictures = list(cast_frames(path))
        for layout, shoulder in (("NV12", 0.7), ("NV12", 0.0), ("P010", 0.7)):
            means = np.mean([gaps(picture, layout, shoulder) for picture in pictures], axis=0)
            rows.append([path.name, layout, shoulder, *means])
    print("Mean CIEDE2000 from the RGB route, under simulated casts. The target is 1.")
    print(tabulate(rows, ["clip", "layout", "shoulder", "as RGB", "encoded again"], "github", ".2f"))


if __name__ == "__main__":
    main()
