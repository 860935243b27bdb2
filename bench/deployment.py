"""Start-up time, two-thread throughput, and a long run on simulated frames.

python -m bench.deployment [start] [threads] [soak] [--frames 1000000]
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import fastcc
from tests import buffers
from tests.scenes import scene
from tests.streams import WARMER, expose, pan

FIRST_ESTIMATES = {
    "RGB": "fastcc.estimate(data.reshape(480, 640, 3))",
    "packed Bayer": "fastcc.estimate(fastcc.Frame(data.reshape(576, 1600), 'SRGGB10_CSI2P'))",
}


def seconds(script, folder):
    begin = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", script], cwd=folder, env=os.environ | {"NUMBA_CACHE_DIR": ""}, check=True
    )
    return time.perf_counter() - begin


def start(_options):
    for name, call in FIRST_ESTIMATES.items():
        script = f"import numpy, fastcc; data = (numpy.arange(921600) % 251).astype('u1'); {call}"
        with tempfile.TemporaryDirectory() as folder:
            # A copy of the package, with no compiled kernels, is found before the installed one.
            package = Path(fastcc.__file__).parent
            shutil.copytree(package, Path(folder, "fastcc"))
            cold = seconds(script, folder)
            base, warm = (min(seconds(code, folder) for _ in range(3)) for code in ("import numba", script))
        print(
            f"First {name} estimate: {warm:.2f} s warm, {warm / base:.1f}× `import numba` (target 3); "
            f"{cold:.1f} s cold, {cold / base:.0f}× (target 30)"
        )


def calls_a_second(call, threads):
    def work(deadline):
        count = 0
        while time.perf_counter() < deadline:
            call()
            count += 1
        return count

    call()
    with ThreadPoolExecutor(threads) as pool:
        return sum(pool.map(work, [time.perf_counter() + 0.5] * threads)) / 0.5


def threads(_options):
    picture = buffers.srgb8(scene(1080, 1920))
    thumbnail = picture[:48, :64].copy()
    calls = {
        "estimate, 64×48": lambda: fastcc.estimate(thumbnail),
        "estimate, 1080p": lambda: fastcc.estimate(picture),
        "estimate with ffcc, 1080p": lambda: fastcc.estimate(picture, "ffcc"),
        "estimate_map, 1080p": lambda: fastcc.estimate_map(picture),
        "balance, 1080p": lambda: fastcc.balance(picture),
    }
    for name, call in calls.items():
        one, two = (calls_a_second(call, count) for count in (1, 2))
        print(f"{name}: {one:,.0f} a second on one thread, {two / one:.2f}× that on two (target 1.6)")


def soak(options):
    rng, layout = np.random.default_rng(0), "SRGGB10_CSI2P"
    views = [view * light for light in (1, WARMER) for view in pan(scene(360, 480) / 2, 50)]
    good = [buffers.bayer(expose(view, rng), layout, 64) for view in views]
    bad = [buffers.bayer(expose(0 * views[0], rng), layout, 64), np.zeros_like(good[0])]
    bad += [np.full_like(good[0], 255), rng.integers(0, 256, good[0].shape, np.uint8), good[0][:, :99]]
    tracker, gains, refused, peaks = fastcc.Tracker(), None, 0, []
    times = np.ones(options.frames)
    for i in range(options.frames):
        data = bad[i // 100 % len(bad)] if i % 100 == 99 else good[i // 1000 % 2 * 50 + abs(i % 98 - 49)]
        begin = time.perf_counter()
        try:
            gains = tracker.update(fastcc.Frame(data, layout, black=64, width=320)).gains
        except fastcc.FastccError:
            refused += 1
        times[i] = time.perf_counter() - begin
        assert 0.1 < gains[0] < 10 and 0.1 < gains[2] < 10
        if i in (options.frames // 20, options.frames - 1):
            peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    median, slow = np.percentile(times, [50, 99]) * 1e6
    print(
        f"{options.frames:,} simulated {layout} frames, one in a hundred bad ({refused} refused): "
        f"all gains finite; median {median:.0f} µs, 99th percentile {slow:.0f} µs; "
        f"peak memory grew {peaks[1] / peaks[0] - 1:.2%} after the first twentieth"
    )


def main():
    parts = {part.__name__: part for part in (start, threads, soak)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--frames", type=int, default=1_000_000)
    options = parser.parse_args()
    with threadpool_limits(1):
        for name in options.parts:
            parts[name](options)


if __name__ == "__main__":
    main()
