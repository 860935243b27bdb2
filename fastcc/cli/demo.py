"""`fastcc demo`: two simulated photographs whose light is known, corrected and drawn."""

from pathlib import Path

import click
import numpy as np

from ..balancing.correction import balance
from ..colour.spaces import angular_error
from ..estimation import estimate
from ..io.previews import sheet, to_8_bits
from ..io.writing import write
from ..maps.estimation import estimate_map
from .demo_scene import still_life
from .terminal import printable

_HEIGHT, _WIDTH = 300, 480
# Linear sRGB, as a camera set for daylight records them.
_LAMP, _SKY = np.array([1.55, 1.0, 0.48]), np.array([0.68, 1.0, 1.5])


def run(output: Path) -> None:
    scene = still_life(2 * _HEIGHT, 2 * _WIDTH)

    lit, _ = map(_halved, scene.lit_from((-4, 7, -6)))
    photo, ideal = _exposed(lit * _LAMP, lit)
    light = estimate(photo)
    before, after = angular_error([np.ones(3), light.illuminant], _LAMP)
    click.echo(f"One light (simulated):   {before:.1f}° error before, {after:.1f}° after")
    top = [
        (f"One light: {before:.1f}° off", photo),
        (f"estimate: {after:.1f}° off", balance(photo, light)),
        ("Truth", ideal),
    ]

    left, from_left = map(_halved, scene.lit_from((-4.2, 3.2, -1.5)))
    right, from_right = map(_halved, scene.lit_from((4.2, 3.2, -1.5)))
    photo, ideal = _exposed(left * _LAMP + right * _SKY, left + right)
    field, truth = estimate_map(photo), from_left * _LAMP + from_right * _SKY
    before, single, after = (
        angular_error(found, truth).mean()
        for found in (np.ones(3), estimate(photo).illuminant, field.illuminant)
    )
    click.echo(
        f"Mixed light (simulated): {before:.1f}° error before, {after:.1f}° after "
        f"({single:.1f}° with one light)"
    )
    bottom = [
        (f"Lamp and window: {before:.1f}° off", photo),
        (f"estimate_map: {after:.1f}° off", balance(photo, field)),
        ("Truth", ideal),
    ]
    write(output, sheet([top, bottom]))
    click.echo(f"Wrote {printable(output)}")


def _halved(picture: np.ndarray) -> np.ndarray:
    return (picture[::2, ::2] + picture[::2, 1::2] + picture[1::2, ::2] + picture[1::2, 1::2]) / 4


def _exposed(recorded: np.ndarray, ideal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    gain = 1 / np.percentile(recorded, 99)
    return to_8_bits(recorded * gain), to_8_bits(ideal * gain)
