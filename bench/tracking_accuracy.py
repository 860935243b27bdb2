"""How well `Tracker` follows simulated streams: pans over `intel-tau-384x256`, with sensor noise.

    python -m bench.tracking_accuracy [MODEL...] [--local] [--tuning]

The tracker's settings were chosen on the first ten scenes (`--tuning`). The other twenty are reported.
The least change that counts as a cut was chosen on all thirty.
"""

import argparse
import copy
import itertools

import numpy as np
from tabulate import tabulate

import fastcc
from fastcc.colour.spaces import angular_error
from tests.conftest import SHARED
from tests.streams import WARMER, expose, pan, with_red_object

SETTLED, AFTER = 60, 20


def pictures(tuning):
    images = fastcc.load_dataset(SHARED / "data" / "intel-tau-384x256").images
    for frame in images[:10] if tuning else images[10:]:
        yield (frame.data * (0.6 / np.percentile(frame.data, 99.5))).astype(np.float32)


def lights_of(result):
    """(n, 3): the light, or a map's lights on a coarse grid."""
    return (
        result.illuminant[::16, ::16].reshape(-1, 3)
        if isinstance(result, fastcc.Field)
        else result.illuminant[None]
    )


def apart(first, second):
    return angular_error(first, second).mean()


def score(picture, speed, model, local, rng):
    def film(views):
        return [fastcc.Frame(expose(view, rng), encoding="camera", white=1) for view in views]

    def untracked(frames):
        estimate = fastcc.estimate_map if local else fastcc.estimate
        return np.array([lights_of(estimate(frame, model)) for frame in frames])

    def tracked(tracker, frames):
        return np.array([lights_of(tracker.update(frame)) for frame in frames])

    views = list(pan(picture, SETTLED + AFTER, speed))
    frames, later = film(views), views[SETTLED:]
    settled = fastcc.Tracker(fps=30, local=local, model=model)
    opening = tracked(settled, frames[:SETTLED])
    steady = np.concatenate([opening, tracked(copy.deepcopy(settled), frames[SETTLED:])])
    jitters = [apart(series[1:], series[:-1]) for series in (untracked(frames), steady)]

    lags = []
    for change in (WARMER, WARMER**0.25):
        relit = film(view * change.astype(np.float32) for view in later)
        lags.append(
            apart(tracked(copy.deepcopy(settled), relit[:15])[-1], untracked(relit[10:]).mean(axis=0))
        )
    crossing = film(with_red_object(view, i / 4) for i, view in enumerate(later[:5]))
    moved = tracked(settled, crossing + frames[SETTLED + 5 : SETTLED + 10])
    return *jitters, *lags, max(apart(light, opening[-1]) for light in moved)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["default", "ffcc", "gray-world"])
    parser.add_argument("--local", action="store_true")
    parser.add_argument("--tuning", action="store_true")
    options = parser.parse_args()
    rows = []
    for model, speed in itertools.product(options.models, (0, 1, 3)):
        rng = np.random.default_rng(0)
        scores = np.array([score(p, speed, model, options.local, rng) for p in pictures(options.tuning)])
        raw, steady, *degrees = scores.T
        ratio = f"{steady.mean() / raw.mean():.2f} ({(steady / raw).max():.2f})"
        rows.append([model, speed, raw.mean(), ratio, *(f"{x.mean():.2f} ({x.max():.2f})" for x in degrees)])
    print("Simulated streams. Means over scenes, with the worst scene in brackets. Angles in degrees.")
    headers = ["model", "pan, px a frame", "untracked jitter", "share left (≤ 0.2)"]
    headers += ["15 frames after a large switch (≤ 1)", "a small one (≤ 1)", "red object (< 1)"]
    print(tabulate(rows, headers, "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
