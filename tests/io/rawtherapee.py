"""Developing with the real RawTherapee."""

import os
import subprocess

import tifffile

from fastcc.colour.spaces import SRGB_CURVE


def developed(raws):
    """Each file with its sidecar and otherwise neutral settings, as linear sRGB."""
    folder = raws[0].parent / "rawtherapee"
    folder.mkdir()
    command = ["rawtherapee-cli", "-q", "-S", "-t", "-b16", "-o", folder, "-c", *raws]
    settings = {"RT_SETTINGS": str(folder), "RT_CACHE": str(folder)}
    subprocess.run(command, check=True, capture_output=True, env=os.environ | settings)
    return [SRGB_CURVE.decode(tifffile.imread(folder / f"{raw.stem}.tif") / 65535) for raw in raws]
