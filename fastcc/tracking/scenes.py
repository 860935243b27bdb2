"""What a frame's picture says, whatever the model: whether it shows a scene, and whether a new one."""

import numpy as np

from ..frames.sampling import Samples
from ..kernels.frame_changes import coherence, compare_cells

# Neighbouring samples of noise correlate by less than this.
_NOISE = 0.1
# Those of photographs do by 0.5 to 0.9. Banding can give a dark frame a trace, but not this much.
_CLEAR = 0.3
# With no clear picture in it, a frame under this share of white, or of the last good frame, is a lens cap.
_DIM = 0.125
# The share of each good frame in the stream's usual coherence.
_RECENT = 0.25
# A bright view with nothing in it is a hand or a flash at first, and after this many `response` a wall.
_BLANK_RESPONSES = 2

# Pictures are compared on so many cells a side: coarse enough that noise and shake change little.
_CELLS = 8
# A cut changes most cells' log brightness unevenly, over at least this range (real ones by 0.3 to 1),
_LEAST_CUT = 0.25
# or their log-chroma all alike, by at least this: about 3°.
_LEAST_RELIGHTING = 0.12
# It also changes this many times more than the frames before it did, which a fast pan does not.
_SUDDEN = 2.5
# What is left of that memory of motion after each frame.
_MOTION_KEPT = 0.8


class SceneCheck:
    """Tells frames that show a scene from noise, lens caps and blanks.

    A doubtful frame is judged against the stream so far, but only for a while, so that no scene is
    refused for being unlike an earlier one. `frames` is the tracker's `response`, in frames.
    """

    def __init__(self, frames: float) -> None:
        self._frames = frames
        self._coherence = self._brightest = 0.0
        self._faint = self._blank = 0

    def passes(self, samples: Samples, white_known: bool) -> bool:
        if samples.usable == 0:
            return False
        found = abs(coherence(samples.planes))
        if found < _CLEAR and not self._settles_doubt(samples, found, white_known):
            return False
        steady = self._brightest and not (self._faint or self._blank)
        self._coherence += (found - self._coherence) * (_RECENT if steady else 1)
        self._brightest = samples.brightest
        self._faint = self._blank = 0
        return True

    def _settles_doubt(self, samples: Samples, found: float, white_known: bool) -> bool:
        darkened = samples.brightest < _DIM * self._brightest
        if found >= _NOISE:
            # A trace of structure that is chance does not last.
            self._faint += darkened
            return not darkened or self._faint > self._frames / 2
        self._faint = 0
        if darkened or (white_known and samples.brightest < _DIM):
            return False
        if self._coherence < 2 * _NOISE:
            return True
        # No sensor gives one exact colour: that is a title card or a test signal, however long it lasts.
        self._blank += not samples.flat
        return self._blank > _BLANK_RESPONSES * self._frames


class Cuts:
    """Finds the first frame of each shot. With `relit`, a light that switches within a frame starts one.

    `drift` adds up the changes in log-chroma, as u + iv, that most of the view has shared.
    """

    def __init__(self, relit: bool = False) -> None:
        self._green, *self._red_and_blue = np.zeros((3, _CELLS, _CELLS), np.float32)
        self._relit, self.drift = relit, 0j
        self._motion = 0.0
        self._just_cut = False

    def starts_shot(self, planes: np.ndarray, in_colour: bool) -> bool:
        """Take the next frame's planes (3, h, w). Unless `in_colour`, only green is looked at."""
        uneven, green = compare_cells(planes[1], self._green)
        change = uneven / _LEAST_CUT
        if in_colour:
            red, blue = (
                compare_cells(*pair)[1] for pair in zip(planes[::2], self._red_and_blue, strict=True)
            )
            shift = complex(green - red, green - blue)
            self.drift += shift
            change = max(change, self._relit * abs(shift) / _LEAST_RELIGHTING)
        cut = change > 1 and change > _SUDDEN * self._motion
        # One cut says nothing of the motion in a shot. A second in a row is motion.
        if self._just_cut or not cut:
            self._motion = max(change, _MOTION_KEPT * self._motion)
        self._just_cut = cut
        return cut
