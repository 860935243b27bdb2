"""What `--smooth` leaves of a camera's flicker: `python -m bench.flicker_accuracy`.

The time-lapses are simulated from real sensor frames: noise, a passing object, white balance that is off by
a random angle in each frame, a tone curve and JPEG.
"""

import tempfile
from pathlib import Path

import numpy as np
from tabulate import tabulate

import fastcc
from tests.conftest import SHARED
from tests.io.batch.lapses import flicker_of, save_lapse

SCENES, FRAMES = 5, 24
CASES = {"tripod": {}, "hand-held": {"shake": 2}, "panning": {"pan": 3}}

if __name__ == "__main__":
    data = fastcc.load_dataset(SHARED / "data/intel-tau-384x256")
    rows = []
    for case, options in CASES.items():
        flickers, left = [], {5: [], 15: []}
        for index in range(0, len(data), len(data) // SCENES):
            linear = data.images[index].data / data.illuminants[index]
            with tempfile.TemporaryDirectory() as root:
                lapse, steady = Path(root, "lapse"), Path(root, "steady")
                save_lapse(lapse, linear, FRAMES, seed=index, **options)
                save_lapse(steady, linear, FRAMES, seed=index, degrees=0, **options)
                flickers.append(flicker_of(lapse, steady))
                for smooth, shares in left.items():
                    fastcc.balance_files(lapse, Path(root, "out"), smooth=smooth)
                    shares.append(flicker_of(Path(root, "out"), steady) / flickers[-1])
        rows.append(
            [
                case,
                f"{np.mean(flickers):.1f}°",
                *(f"{np.mean(shares):.0%} ({max(shares):.0%})" for shares in left.values()),
            ]
        )
    print(tabulate(rows, ("camera", "flicker", "left by --smooth 5: mean (worst)", "--smooth 15"), "github"))
