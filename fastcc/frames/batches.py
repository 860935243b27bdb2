"""A batch of pictures, however it is held: one array or tensor, or a sequence of arrays and frames."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ..errors import FastccError
from .arrays import numeric_array
from .frame import Frame

Images = np.ndarray | Sequence[Any] | Any


class Pictures:
    """`items` is one array with its channels last, or a list. `declared` holds keywords of `Frame`."""

    def __init__(self, images: Images, channels_first: bool, declared: dict[str, Any]) -> None:
        self._channels_first, self._declared = channels_first, declared
        self.items: np.ndarray | list[Any]
        if not (hasattr(images, "__array__") or hasattr(images, "__dlpack__")):
            if isinstance(images, (str, bytes)) or not isinstance(images, Iterable):
                raise FastccError(f"got a {type(images).__name__}; pass (N, H, W, 3) or a list of images")
            self.items = list(images)
        elif tuple(getattr(images, "shape", ()))[:1] == (0,):
            self.items = np.asarray(images)
        else:
            self.items = self._channels_last(_checked_stack(numeric_array(images), channels_first, declared))

    def __len__(self) -> int:
        return len(self.items)

    def frame(self, index: int) -> Frame:
        item = self.items[index]
        if isinstance(item, Frame):
            if self._declared or self._channels_first:
                given = ", ".join(self._declared) or "channels_first"
                raise FastccError(f"it is a Frame, which says what it is itself; leave out {given}")
            return item
        return Frame(self.memory(index), **self._declared)

    def memory(self, index: int) -> Any:
        """One picture's array or buffer, with its channels last."""
        item = self.items[index]
        if self._channels_first and isinstance(self.items, list):
            return self._channels_last(numeric_array(item))
        return item.data if isinstance(item, Frame) else item

    def stack(self, part: slice, most_pixels: int) -> np.ndarray | None:
        """These pictures as one array, if they are one, or are alike and small enough to copy."""
        items = self.items[part]
        if isinstance(items, np.ndarray):
            return items
        forms = {(item.shape, item.dtype) if type(item) is np.ndarray else None for item in items}
        if len(forms) > 1 or None in forms or items[0].size > 3 * most_pixels:
            return None
        return self._channels_last(np.array(items))

    def _channels_last(self, array: np.ndarray) -> np.ndarray:
        if not self._channels_first:
            return array
        if array.ndim < 3 or array.shape[-3] not in (3, 4):
            raise FastccError(f"channels_first needs images of (3, H, W); got shape {array.shape}")
        return np.moveaxis(array, -3, -1)


def _checked_stack(stack: np.ndarray, channels_first: bool, declared: dict[str, Any]) -> np.ndarray:
    shape = stack.shape
    if stack.ndim < 2 or (
        stack.ndim == 3 and (channels_first or shape[2] in (3, 4) or "layout" not in declared)
    ):
        wanted = "(N, 3, H, W)" if channels_first else "(N, H, W, 3)"
        raise FastccError(f"a batch is {wanted}, not {shape}; for one image, pass image[None]")
    if stack.ndim == 4 and not channels_first and shape[1] in (3, 4) and shape[3] not in (3, 4):
        raise FastccError(f"a batch of shape {shape} looks channels-first; pass channels_first=True")
    return stack


def one_each(values: Any, count: int, name: str) -> Any:
    if not hasattr(values, "__len__") or len(values) != count:
        got = len(values) if hasattr(values, "__len__") else f"a {type(values).__name__}"
        raise FastccError(f"{name} must hold one for each of the {count} images; got {got}")
    return values


@contextlib.contextmanager
def blaming(index: int) -> Iterator[None]:
    try:
        yield
    except FastccError as error:
        raise FastccError(f"image {index}: {error}") from error
