"""`fastcc balance` on the real clips, beside ffmpeg. The casts are simulated.

    python -m bench.video casts [MODEL]
    python -m bench.video speed
    python -m bench.video length

Each takes under a minute. `speed` and `length` time whole commands, start-up included.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
from tabulate import tabulate

import fastcc
from fastcc.colour.spaces import SRGB_CURVE, angular_error
from tests.clips import decoded, ffmpeg, film
from tests.conftest import SHARED

CLIPS = SHARED / "formats" / "video"
CASTS = {"warm": (1, 0.72, 0.42), "warmer": (1, 0.6, 0.3), "cool": (0.45, 0.7, 1), "green": (0.55, 1, 0.6)}
# Rows and columns, at 320×180, of a surface taken for gray: the white table, and the asphalt.
GRAY = {"bottle": np.s_[160:176, 20:300], "car": np.s_[20:160, 260:300]}
FAST = ("-c:v", "libx264", "-preset", "ultrafast", "-crf", "23", "-c:a", "copy")
FAST_OPTIONS = ("--preset", "ultrafast", "--crf", "23")


def casts(folder, model="default"):
    """Each clip is made neutral on its gray surface before it is given a cast."""
    rows, linear = [], SRGB_CURVE.decode(np.arange(256) / 255)
    for name, gray in GRAY.items():
        small = folder / "small.mkv"
        ffmpeg("-i", CLIPS / f"{name}.mp4", "-frames:v", 375, "-s", "320x180", "-c:v", "ffv1", small)
        pictures = decoded(small, 180, 320)

        def grays(frames, gray=gray):
            return np.array([linear[frame[gray]].mean(axis=(0, 1)) for frame in frames])

        own = np.median(grays(pictures), axis=0)
        for kind, cast in CASTS.items():
            gains = cast / own / (cast / own).max()
            tinted = np.array([fastcc.balance(p, 1 / gains) for p in pictures])
            source = film(folder / "cast.mp4", tinted, "-pix_fmt yuv420p -crf 14 -preset ultrafast")
            fixed, peer = folder / f"{name}-{kind}.mp4", folder / "peer.mp4"
            (outcome,) = fastcc.balance_files(source, fixed, model=model, preset="ultrafast")
            assert outcome.error is None, outcome.error
            ffmpeg("-i", source, "-vf", "framestep=15,grayworld", "-pix_fmt", "yuv420p", *FAST, peer)
            left = [angular_error(grays(decoded(p, 180, 320)), np.ones(3)) for p in (source, fixed, peer)]
            lights = np.array([frame.light.illuminant for frame in fastcc.io.clip_lights(source, model)])
            moves = angular_error(lights[1:], lights[:-1])
            rows.append([name, kind, *map(np.mean, left), moves.mean(), moves.max()])
    headers = [
        "clip",
        "cast",
        "before, °",
        "left (≤ 3)",
        "by ffmpeg's grayworld",
        "mean move",
        "worst (< 0.1)",
    ]
    print(tabulate(rows, headers, "github", ".3f"))


def measured(*command):
    """Seconds on the clock, seconds of processor time, and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    return np.array([time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024])


def balancing(source, output):
    return measured(sys.executable, "-m", "fastcc", "balance", source, "-o", output, *FAST_OPTIONS)


def with_cast(path, size, seconds):
    """The start of `bottle`, with a cast and sound. Its kernels are then compiled, and its file cached."""
    filters = f"colorchannelmixer=gg=0.86:bb=0.68,format=yuv420p,scale={size}"
    sound = ("-f", "lavfi", "-i", "sine", "-t", seconds)
    ffmpeg("-i", CLIPS / "bottle.mp4", *sound, "-vf", filters, "-preset", "veryfast", path)
    ffmpeg("-i", path, "-frames:v", 3, "-c", "copy", first := path.with_name("first.mp4"))
    balancing(first, path.with_name("warm.mp4"))
    return path


def repeated(source, times):
    ffmpeg("-stream_loop", times - 1, "-i", source, "-c", "copy", path := source.with_name(f"{times}.mp4"))
    return path


def speed(folder):
    short = with_cast(folder / "short.mp4", "1920:1080", 4)
    clip, peer = repeated(short, 10), folder / "peer.mp4"
    with av.open(clip) as container:
        frames = container.streams.video[0].frames
    command = ("ffmpeg", "-v", "error", "-y", "-i")
    rows = {
        "fastcc balance": balancing(clip, folder / "fixed.mp4"),
        "ffmpeg, plain (ours ≤ 1.3)": measured(*command, clip, *FAST, peer),
        "ffmpeg, grayworld: a tenth, times 10 (ours ≤ 0.5)": (10, 10, 1)
        * measured(*command, short, "-vf", "grayworld", "-pix_fmt", "yuv420p", *FAST, peer),
    }
    ours = rows["fastcc balance"]
    print(f"{frames} frames of 1080p H.264 with sound, to x264 ultrafast at CRF 23")
    headers = [
        "command",
        "seconds",
        "processor seconds",
        "peak MB",
        "ours / its seconds",
        "… processor seconds",
    ]
    print(tabulate([[name, *row, *(ours / row)[:2]] for name, row in rows.items()], headers, "github", ".2f"))


def length(folder):
    source = with_cast(folder / "source.mp4", "640:360", 20)
    rows = [[20 * n, *balancing(repeated(source, n), folder / f"fixed{n}.mp4")] for n in (1, 10)]
    print(tabulate(rows, ["seconds of 360p", "seconds", "processor seconds", "peak MB"], "github", ".2f"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        {"casts": casts, "speed": speed, "length": length}[sys.argv[1]](Path(place), *sys.argv[2:])
