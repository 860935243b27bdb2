"""Lens shading: gains that vary smoothly over a sensor. Tuning files and DNG files both give them."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import FastccError


@dataclass(frozen=True, eq=False)
class Shading:
    """Gains at the nodes of a grid. They run straight between nodes, and hold beyond them.

    `tables` is (lights, h, w, 4): red, green, blue and a mosaic's second green. `rows` and `columns` are
    the nodes' rising places, as shares of the picture's height and width. A lens shades each light in its
    own way, so `warmths` holds the rising ln(red / blue) of gray under the light of each table.
    """

    tables: np.ndarray = field(repr=False)
    rows: np.ndarray = field(repr=False)
    columns: np.ndarray = field(repr=False)
    warmths: tuple[float, ...] = (0.0,)

    @classmethod
    def of_cells(cls, rgb: np.ndarray, warmths: tuple[float, ...] = (0.0,)) -> "Shading":
        """From (lights, h, w, 3) gains of equal cells that tile the picture."""
        return cls(rgb[..., [0, 1, 2, 1]], centres(rgb.shape[1]), centres(rgb.shape[2]), warmths)

    def at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The tables at other places."""
        return interpolated(interpolated(self.tables, 1, self.rows, rows), 2, self.columns, columns)

    def under(self, light: np.ndarray) -> "Shading":
        """The one table for a light in sensor RGB."""
        warmth = np.log(light[:1] / light[2:])
        return Shading(interpolated(self.tables, 0, self.warmths, warmth), self.rows, self.columns)

    def times(self, other: "Shading") -> "Shading":
        """Both at once. `other` has one table."""
        rows, columns = np.union1d(self.rows, other.rows), np.union1d(self.columns, other.columns)
        return Shading(self.at(rows, columns) * other.at(rows, columns), rows, columns, self.warmths)

    def cropped(self, crop: tuple[float, ...]) -> "Shading":
        """As seen by the part of the picture that `checked_crop` describes."""
        x, y, width, height = crop
        down, across = (1 if size > 0 else -1 for size in (height, width))
        rows, columns = (self.rows[::down] - y) / height, (self.columns[::across] - x) / width
        return replace(self, tables=self.tables[:, ::down, ::across], rows=rows, columns=columns)

    def transposed(self) -> "Shading":
        return replace(self, tables=self.tables.swapaxes(1, 2), rows=self.columns, columns=self.rows)


def checked_crop(crop: Any) -> tuple[float, ...]:
    """(x, y, width, height) as shares of the sensor. A negative size is that of a mirrored frame."""
    try:
        x, y, width, height = map(float, crop)
        if width and height and all(-1e-6 <= edge <= 1 + 1e-6 for edge in (x, y, x + width, y + height)):
            return x, y, width, height
    except (TypeError, ValueError):
        pass
    raise FastccError(
        f"crop must be (x, y, width, height) as shares of the whole sensor, from 0 to 1; got {crop!r}. "
        "Divide pixels by the sensor's full width and height"
    )


def centres(count: int) -> np.ndarray:
    """Where `count` equal cells or pixels lie, as shares of their whole length."""
    return (np.arange(count) + 0.5) / count


def neighbours(nodes: ArrayLike, places: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each place: the node before it, the node after it, and how far along it is between them."""
    last = np.size(nodes) - 1
    along = np.interp(np.asarray(places), np.asarray(nodes), np.arange(last + 1))
    before = along.astype(np.intp)
    return before, np.minimum(before + 1, last), along - before


def interpolated(values: np.ndarray, axis: int, nodes: ArrayLike, places: ArrayLike) -> np.ndarray:
    """`values`, known at `nodes` along `axis`, at `places` instead."""
    before, after, share = neighbours(nodes, places)
    share = share.reshape(-1, *[1] * (values.ndim - 1 - axis))
    return values.take(before, axis) * (1 - share) + values.take(after, axis) * share
