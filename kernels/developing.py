"""The steps of developing a RAW file that come before and after demosaicing."""

import numpy as np

from .arithmetic import HALF, ONE, ZERO, larger, smaller
from .compilation import inline, kernel

FULL = np.float32(65535)


@kernel
def scale_sites(
    counts: np.ndarray,
    corner: tuple[int, int],
    colours: np.ndarray,
    black: np.ndarray,
    gains: np.ndarray,
    down: tuple[np.ndarray, np.ndarray, np.ndarray],
    across: tuple[np.ndarray, np.ndarray, np.ndarray],
    ceiling: float,
) -> None:
    """Subtract black and apply a map of gains, in place, to the part of 2-D `counts` from `corner` on.

    `colours` gives each count's index into `black` and `gains` (h, w, 4), for one period of rows.
    `down` and `across` give each row and column its two nodes of the map, and its share of the second.
    """
    top, left = corner
    line = np.empty(gains.shape[1:], np.float32)
    for y in range(len(down[0])):
        upper, lower, share = gains[down[0][y]], gains[down[1][y]], np.float32(down[2][y])
        for node in range(len(line)):
            for colour in range(4):
                line[node, colour] = upper[node, colour] + share * (lower[node, colour] - upper[node, colour])
        row, sites = counts[top + y, left:], colours[y % len(colours)]
        for x in range(len(sites)):
            site = sites[x]
            first, second = line[across[0][x], site], line[across[1][x], site]
            gain = first + np.float32(across[2][x]) * (second - first)
            scaled = smaller((np.float32(row[x]) - black[site]) * gain + HALF, np.float32(ceiling))
            # Some cameras mark dead sites with zero, and LibRaw fills those in, so no other may reach it.
            row[x] = np.uint16(larger(scaled, ONE if row[x] else ZERO))


@inline
def _index(value: np.float32) -> np.uint16:
    return np.uint16(smaller(larger(value, ZERO), FULL) + HALF)


@kernel
def render(pixels: np.ndarray, matrix: np.ndarray, tones: np.ndarray, codes: np.ndarray) -> None:
    """Balanced sensor RGB (n, 3) to encoded sRGB, in place. Every value and table spans 16 bits.

    The tone curve scales a colour by what it does to the brightest channel, which keeps hue and saturation.
    Toward white it acts on each channel instead, so that bright colours fade as they do on film.
    """
    rr, rg, rb = matrix[0, 0], matrix[0, 1], matrix[0, 2]
    gr, gg, gb = matrix[1, 0], matrix[1, 1], matrix[1, 2]
    br, bg, bb = matrix[2, 0], matrix[2, 1], matrix[2, 2]
    for i in range(len(pixels)):
        r, g, b = np.float32(pixels[i, 0]), np.float32(pixels[i, 1]), np.float32(pixels[i, 2])
        red = _index(rr * r + rg * g + rb * b)
        green = _index(gr * r + gg * g + gb * b)
        blue = _index(br * r + bg * g + bb * b)
        peak = max(red, green, blue)
        faded = np.float32(peak) * np.float32(peak) / (FULL * FULL)
        kept = (ONE - faded) * tones[peak] / larger(np.float32(peak), ONE)
        pixels[i, 0] = codes[_index(kept * np.float32(red) + faded * tones[red])]
        pixels[i, 1] = codes[_index(kept * np.float32(green) + faded * tones[green])]
        pixels[i, 2] = codes[_index(kept * np.float32(blue) + faded * tones[blue])]
