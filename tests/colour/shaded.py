"""Simulated Bayer frames behind a Raspberry Pi lens, worked out from its tuning file without fastcc."""

import numpy as np
from scipy.ndimage import zoom


def falloff(tuning, kelvin, height, width):
    """(height, width, 3): the share of each colour that reaches the sensor."""
    alsc = next(entry["rpi.alsc"] for entry in tuning["algorithms"] if "rpi.alsc" in entry)
    tables = []
    for name in ("calibrations_Cr", "calibrations_Cb"):
        kelvins, known = zip(*((entry["ct"], entry["table"]) for entry in alsc[name]), strict=True)
        table = np.array([np.interp(kelvin, kelvins, cell) for cell in np.transpose(known)])
        tables.append(table / table.min())
    gains = np.stack([tables[0], np.ones_like(table), tables[1]], axis=1) * np.c_[alsc["luminance_lut"]]
    gains = gains.reshape((12, 16, 3) if len(gains) == 192 else (32, 32, 3))
    factors = height / gains.shape[0], width / gains.shape[1], 1
    return 1 / zoom(gains, factors, order=1, mode="nearest", grid_mode=True)


def mosaic_of(linear):
    """RGGB counts of 16 bits."""
    y, x = np.indices(linear.shape[:2])
    return np.rint(65535 * linear[y, x, y % 2 + x % 2].clip(0, 1)).astype(np.uint16)
