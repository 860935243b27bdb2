"""Images with known lights."""

import copy
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...colour.camera import Camera
from ...colour.spaces import positive_rgb
from ...errors import FastccError
from ...frames.defaults import Defaults
from ...frames.frame import Frame, Image, as_frame, check_encoding, is_rendered
from ...frames.sampling import Samples, sample
from .overlap import fingerprints


class Lazy(Sequence):
    """A sequence that makes each item when asked, so that large files need not all be in memory."""

    def __init__(self, make: Callable[[Any], Any], keys: Sequence) -> None:
        self._make, self._keys = make, keys

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Lazy(self._make, self._keys[index])
        return self._make(self._keys[index])

    def __iter__(self) -> Iterator:
        return map(self._make, self._keys)


class Dataset:
    """Images and the light in each.

    images: arrays or `Frame`s. Undeclared ones are linear sensor RGB unless `encoding` says otherwise.
    illuminants: (N, 3) linear RGB of any length.
    cameras, folds, names: one label an image, for cross-validation and reports.
    masks: (H, W) booleans or None, one an image; True where a pixel is used.
    maps: (H, W, 3) lights or None, one an image, for mixed light; zero where unknown.
    """

    def __init__(
        self,
        images: Sequence[Image] | np.ndarray,
        illuminants: ArrayLike,
        *,
        encoding: str | None = None,
        cameras: Sequence[str] | None = None,
        folds: Sequence | np.ndarray | None = None,
        names: Sequence[str] | None = None,
        masks: Sequence[np.ndarray | None] | None = None,
        maps: Sequence[np.ndarray | None] | None = None,
        name: str = "",
    ) -> None:
        sources: Any = images if isinstance(images, Sequence | np.ndarray) else list(images)
        lights: Any = illuminants
        count = len(sources)
        if count == 0:
            raise FastccError("a data set needs at least one image")
        columns = {"cameras": cameras, "folds": folds, "names": names, "masks": masks, "maps": maps}
        for label, column in {"illuminants": lights, **columns}.items():
            if column is not None and len(column) != count:
                raise FastccError(f"got {count} images but {len(column)} {label}; give one for each image")

        self.name = name
        self.names = [f"image {index}" for index in range(count)] if names is None else list(names)
        self.encoding = check_encoding(encoding) or as_frame(sources[0]).encoding or "camera"
        self.images: Sequence[Frame] = Lazy(
            functools.partial(_declared, sources, self.encoding), range(count)
        )
        rgb = np.array(
            [positive_rgb(x, f"the light of {n}") for x, n in zip(lights, self.names, strict=True)]
        )
        self.illuminants = rgb / np.linalg.norm(rgb, axis=1, keepdims=True)
        self.cameras = None if cameras is None else list(cameras)
        self.folds = None if folds is None else np.asarray(folds)
        self.masks, self.maps = masks, maps
        self._samples: dict[int, Samples] = {}
        self._defaults: dict[int, Defaults] = {}
        self._keys = list(range(count))

    def __len__(self) -> int:
        return len(self.names)

    def mask(self, index: int) -> np.ndarray | None:
        return None if self.masks is None else self.masks[index]

    def samples(self, index: int) -> Samples:
        """What a model sees of one image. It is kept, and shared with subsets: do not write to it."""
        key = self._keys[index]
        if key not in self._samples:
            try:
                frame = self.images[index]
                self._samples[key] = sample(frame, frame.encoding, self.mask(index))
                self._defaults[key] = Defaults.of(frame)
            except FastccError as error:
                raise FastccError(f"{self.names[index]}: {error}") from error
        return self._samples[key]

    def defaults(self) -> Defaults | None:
        """The levels and camera that all of its frames share, which a model trained on them remembers."""
        return Defaults.common_to(self._declarations())

    def calibrations(self) -> list[Camera | None]:
        """Each frame's `Camera`."""
        return [each.camera for each in self._declarations()]

    def _declarations(self) -> list[Defaults]:
        # They are noted while sampling, so that no file is read twice.
        for index in range(len(self)):
            self.samples(index)
        return [self._defaults[key] for key in self._keys]

    def subset(self, selection: ArrayLike) -> "Dataset":
        """The images at these indices, or where these booleans are true."""
        chosen = np.arange(len(self))[np.asarray(selection)].tolist()
        part = copy.copy(self)
        part.illuminants = self.illuminants[chosen]
        part.folds = None if self.folds is None else self.folds[chosen]
        part.cameras = None if self.cameras is None else [self.cameras[index] for index in chosen]
        part.names = [self.names[index] for index in chosen]
        part._keys = [self._keys[index] for index in chosen]
        part.images = Lazy(self.images.__getitem__, chosen)
        part.masks = None if self.masks is None else Lazy(self.masks.__getitem__, chosen)
        part.maps = None if self.maps is None else Lazy(self.maps.__getitem__, chosen)
        return part

    def informative(self) -> "Dataset":
        """Without the images that are black, clipped or masked throughout, which teach nothing."""
        usable = [self.samples(index).usable > 0 for index in range(len(self))]
        if not any(usable):
            raise FastccError("every image is black, clipped or masked; check the levels and masks")
        return self.subset(usable)

    def describe(self) -> dict[str, Any]:
        """What a model file records about this data."""
        return {
            "name": self.name,
            "images": len(self),
            "cameras": sorted(set(map(str, self.cameras or []))),
            "fingerprints": fingerprints(self.names, self.illuminants),
        }


def _declared(sources: Sequence[Image], encoding: str, index: int) -> Frame:
    frame = as_frame(sources[index])
    if frame.encoding is None:
        frame = copy.copy(frame)
        frame.encoding = encoding
    elif is_rendered(frame.encoding) != is_rendered(encoding):
        raise FastccError(f"a {frame.encoding!r} image cannot share a data set with {encoding!r} ones")
    return frame
