"""Throws random buffers and claims at the API. Run with NUMBA_BOUNDSCHECK=1, or with the JIT off.

python -m tests.fuzz_buffers ROUNDS
"""

import sys

import numpy as np

import fastcc
from tests.buffers import YUV

LAYOUTS = ["rgb", "bgra", "SRGGB8", "SGRBG10", "SBGGR10_CSI2P", "SGBRG12_CSI2P", "SRGGB14_CSI2P", *YUV]


def random_frame(rng):
    layout = str(rng.choice(LAYOUTS))
    rows, columns = (int(rng.integers(1, rng.choice([8, 40, 300]))) for _ in range(2))
    data = rng.integers(0, 256, (rows, columns, *[(), (), (2,), (3,), (4,)][rng.integers(5)]), np.uint8)
    data = [data, data, data[::-1], data[:, ::2], np.asfortranarray(data)][rng.integers(5)]
    sizes = {"width": int(rng.integers(1, columns + 3))} if rng.random() < 0.6 else {}
    if rng.random() < 0.3:
        data = data.ravel()
        sizes |= {"height": int(rng.integers(1, rows + 2)), "stride": int(rng.integers(1, 2 * columns + 2))}
    return fastcc.Frame(data, layout, **sizes)


def fuzz(rounds):
    """The layouts that got as far as a kernel."""
    rng, reached = np.random.default_rng(0), set()
    for _ in range(rounds):
        try:
            frame = random_frame(rng)
            mask = rng.random((frame.height, frame.width)) < rng.random() if rng.random() < 0.3 else None
            gains = fastcc.estimate(frame, "gray-world", mask).gains
        except fastcc.FastccError:
            continue
        assert np.isfinite(gains).all() and (gains > 0).all()
        reached.add(frame.layout)
    return reached


if __name__ == "__main__":
    assert fuzz(int(sys.argv[1])) == set(LAYOUTS)
