"""Throws random buffers and claims at the API. Run with NUMBA_BOUNDSCHECK=1, or with the JIT off.

python -m tests.fuzz_buffers ROUNDS
"""

import dataclasses
import sys

import numba
import numpy as np

import fastcc
from fastcc.balancing.targets import parts
from fastcc.frames.names import find_layout
from tests.buffers import YUV

PLAIN = fastcc.Light.from_rgb((1.4, 1, 0.6))
TONED = dataclasses.replace(PLAIN, posterior=PLAIN.posterior._replace(shoulder=0.7))
# The light that each layout is corrected for. Between them they reach every step, in few compilations.
WRITTEN = {
    "rgb": TONED,
    "bgra": PLAIN,
    "xrgb": TONED,
    "SRGGB8": "map",
    "SGRBG10": PLAIN,
    **{name: "map" if name in YUV[:4] else PLAIN for name in YUV},
    "IYU2": TONED,
    "P010": TONED,
}
PACKED = ["SBGGR10_CSI2P", "SGBRG12_CSI2P", "SRGGB14_CSI2P", "BayerRG10p", "BayerGB14p", "BayerBG12Packed"]
LAYOUTS = [*WRITTEN, *PACKED, "NV24", "P210"]
# With the JIT off, only frames with so few rows are written.
MOST_ROWS = 6 if numba.config.DISABLE_JIT else 300


def random_view(rng, shape):
    """An array of this shape with any strides, somewhere in a larger one."""
    room = rng.integers(0, 256, (shape[0] + 2, 2 * shape[1] + 2, *shape[2:]), np.uint8)
    data = room[1:-1, 1 : shape[1] + 1]
    return [data.copy(), data.copy(), data, data[::-1], room[1:-1, 1:-1:2], np.asfortranarray(data)][
        rng.integers(6)
    ]


def random_planes(rng, layout, rows, columns):
    """Planes that nearly always fit each other."""
    found = find_layout(layout)
    planes = []
    for order in found.order.split():
        across, down = (1, 1) if order == "Y" else found.chroma
        shape = np.array([-(-rows // down), -(-columns // across) * len(order) * (1 + (found.bits > 8))])
        planes.append(random_view(rng, np.maximum(shape + (rng.random(2) < 0.1) * rng.integers(-2, 3), 1)))
    return tuple(planes)


def random_frame(rng):
    layout = str(rng.choice(LAYOUTS))
    rows, columns = (int(rng.integers(1, rng.choice([8, 40, most]))) for most in (300, 500))
    sizes = {"width": int(rng.integers(1, columns + 3))} if rng.random() < 0.6 else {}
    if "Y" in find_layout(layout).order and rng.random() < 0.4:
        return fastcc.Frame(random_planes(rng, layout, rows, columns), layout, **sizes)
    data = random_view(rng, (rows, columns, *[(), (), (2,), (3,), (4,)][rng.integers(5)]))
    if rng.random() < 0.3:
        data, strides = data.ravel(), rng.integers(1, 2 * columns + 2, 3)
        sizes |= {
            "height": int(rng.integers(1, rows + 2)),
            "stride": [strides[0], strides, None][rng.integers(3)],
        }
        sizes |= {"offsets": rng.integers(0, data.size, 3)} if rng.random() < 0.3 else {}
    return fastcc.Frame(data, layout, **sizes)


def owners(frame):
    return [part if part.base is None else part.base for part in parts(frame.data)]


def write(frame, rng):
    """New memory and the frame's own get the same result, and nothing beside the frame changes."""
    light = WRITTEN[frame.layout]
    if light == "map":
        light = fastcc.Field(
            rng.normal(0, 0.5, (2, 3, 2)).astype(np.float32), TONED, frame.height, frame.width
        )
    before, pixels = [owner.copy() for owner in owners(frame)], [part.copy() for part in parts(frame.data)]
    result = fastcc.balance(frame, light)
    assert all(map(np.array_equal, owners(frame), before))
    fastcc.balance(frame, light, out=frame)
    assert all(map(np.array_equal, parts(frame.data), parts(result)))
    for part, original in zip(parts(frame.data), pixels, strict=True):
        part[...] = original
    assert all(map(np.array_equal, owners(frame), before))


def fuzz(rounds):
    """The layouts that were read by a kernel, and those that were written."""
    rng, read, written = np.random.default_rng(0), set(), set()
    for _ in range(rounds):
        try:
            frame = random_frame(rng)
            mask = rng.random((frame.height, frame.width)) < rng.random() if rng.random() < 0.3 else None
            gains = fastcc.estimate(frame, "gray-world", mask).gains
        except fastcc.FastccError:
            continue
        assert np.isfinite(gains).all() and (gains > 0).all()
        read.add(frame.layout)
        fresh = frame.layout not in written or not numba.config.DISABLE_JIT
        if frame.layout in WRITTEN and frame.height <= MOST_ROWS and fresh:
            write(frame, rng)
            written.add(frame.layout)
    return read, written


if __name__ == "__main__":
    read, written = fuzz(int(sys.argv[1]))
    assert read == set(LAYOUTS), set(LAYOUTS) - read
    assert written == set(WRITTEN) or (numba.config.DISABLE_JIT and len(written) > 6), set(WRITTEN) - written
