"""Pillow refuses pictures above 179 megapixels, which is less than some phones take."""

import contextlib
import os
import threading
from collections.abc import Iterator

from PIL import Image

from ..formats import MAX_PIXELS, too_large

_LOCK = threading.Lock()
# A child forked while another thread reads a header would wait for ever on that thread's lock.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release)


@contextlib.contextmanager
def own_pixel_limit() -> Iterator[None]:
    """Open a header under fastcc's limit. Pillow's setting is global, so the program gets its own back."""
    with _LOCK:
        before = Image.MAX_IMAGE_PIXELS
        # Pillow warns above its setting, and refuses above twice that. `check_size` refuses what is between.
        Image.MAX_IMAGE_PIXELS = None if before is None else max(before, 2 * MAX_PIXELS)
        try:
            yield
        except Image.DecompressionBombError as error:
            raise too_large("huge") from error
        finally:
            Image.MAX_IMAGE_PIXELS = before
