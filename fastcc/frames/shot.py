"""How a frame was taken. It stands apart so that files can be decoded before Numba is imported."""

from typing import NamedTuple


class Shot(NamedTuple):
    """Shutter is in seconds, and None means unknown."""

    camera_name: str | None = None
    shutter: float | None = None
    f_number: float | None = None
    iso: float | None = None


UNKNOWN_SHOT = Shot()
