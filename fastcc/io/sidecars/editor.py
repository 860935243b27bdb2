"""What each editor's sidecar must offer."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...colour.camera import Camera


class Sliders(NamedTuple):
    """A white balance in an editor's own terms."""

    kelvin: int
    tint: float

    def __str__(self) -> str:
        return f"{self.kelvin} K, tint {self.tint:g}"


class Sidecar(ABC):
    """One settings file, from its content. A file that cannot be understood raises `FastccError`."""

    @abstractmethod
    def __init__(self, content: bytes) -> None: ...

    @staticmethod
    @abstractmethod
    def place(raw: Path) -> Path:
        """Where the editor looks for it."""

    @classmethod
    def first(cls, raw: Path) -> "Sidecar":
        """For a RAW file that has none yet."""
        return cls(b"")

    @staticmethod
    @abstractmethod
    def sliders_for(light: np.ndarray, camera: Camera) -> tuple[Sliders, np.ndarray]:
        """The nearest setting to a light in sensor RGB, and the light that this setting stands for."""

    @abstractmethod
    def sliders(self) -> Sliders | None:
        """The custom white balance that it holds, if any."""

    @abstractmethod
    def is_automatic(self) -> bool:
        """Whether it leaves white balance to the camera or the editor."""

    @abstractmethod
    def mark(self) -> str | None:
        """The sliders that fastcc last wrote, as text."""

    @abstractmethod
    def holding(self, sliders: Sliders) -> bytes:
        """The content with this white balance and its mark, and all else as it was."""
