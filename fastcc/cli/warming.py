"""`fastcc warmup`. It uses argparse, because a device may have NumPy and Numba but no click."""

import argparse
import sys
import time
from collections.abc import Sequence

from .. import warmup
from ..errors import FastccError

_LIMITS = {
    "model": "bundled names or model files (default: every bundled model)",
    "layout": "such as bgr, NV12 or SRGGB10_CSI2P (default: every layout)",
    "dtype": "of RGB pixels (default: uint8 uint16 float32 float64)",
}


def run(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(
        "fastcc warmup", description="Compile the kernels now: all of them, or those that a device uses."
    )
    for name, text in _LIMITS.items():
        parser.add_argument(
            f"--{name}",
            f"--{name}s",
            dest=f"{name}s",
            metavar=name.upper(),
            nargs="+",
            action="extend",
            help=text,
        )
    limits = vars(parser.parse_args(arguments))
    start = time.perf_counter()
    try:
        warmup.warmup(**limits)
    except FastccError as error:
        sys.exit(f"Error: {error}")
    print(f"The kernels are compiled ({time.perf_counter() - start:.1f} s).")
