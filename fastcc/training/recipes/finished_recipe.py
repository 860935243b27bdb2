"""The networks for rendered pictures.

A first network learns only what a cast is. It then finds the real casts among the photographs, and the
shipped networks learn from those as well, and learn which casts are mistakes.
"""

import functools
from importlib import resources
from typing import NamedTuple

import numpy as np

from ...colour.spaces import angular_error, to_rgb
from ...frames.sampling import Samples
from ...models.context_net import RENDERED_OUTPUTS, Network, fitted, mirrored
from ...models.pixel_net import CONTEXT, context, describe
from ..augment.distortion import resample
from ..network import context_gradients
from ..network.cast_loss import Targets, cast_loss, casts_of
from ..network.descent import descend
from .finished_scenes import Studio, Verdicts, sampled
from .photographs import Photographs

_RATE = 0.012
# The colour difference is measured on this many pixels of each example.
_PIXELS = 96
# Sets whose pictures were chosen or edited by their makers, and sets of snapshots, mostly by lamplight.
MEANT = ("cid22", "clic-kodak", "pexels-day-night")
SNAPSHOTS = ("houses", "food", "clothing", "grocery", "documents", "fairface")
# In degrees: a cast found below the first is as likely the finder's own error, and above the second is whole.
_FAINT = (5.0, 9.0)
# A picture that was meant, and is this many degrees from neutral, shows a mood.
_MOOD = 9.0


class Bank(NamedTuple):
    features: np.ndarray
    contexts: np.ndarray
    targets: Targets

    def take(self, indices: np.ndarray | slice) -> "Bank":
        targets = Targets(*(column[indices] for column in self.targets))
        return Bank(self.features[indices].astype(np.float32), self.contexts[indices], targets)


def draw_bank(studio: Studio, count: int, rng: np.random.Generator) -> Bank:
    shapes = ((2,), (3, _PIXELS), (3, _PIXELS), (2,), ())
    targets = Targets(*(np.zeros((count, *shape), np.float32) for shape in shapes))
    features, contexts = np.zeros((count, 16, 256), np.float16), np.zeros((count, CONTEXT), np.float32)
    index = 0
    while index < count:
        taken, wanted, gray, known = studio.draw(rng)
        if (turn := rng.random()) < 0.08:
            taken, wanted = (np.rot90(codes, 1 + int(turn / 0.08 * 3), (1, 2)) for codes in (taken, wanted))
        elif turn < 0.2:
            rows, columns = rng.integers(32, 65, 2).tolist()
            taken, wanted = taken[:, :rows, :columns], wanted[:, :rows, :columns]
        if (samples := sampled(taken)).usable >= 16:
            features[index], u, v, usable = describe(fitted(samples.planes))
            contexts[index] = context(u, v, usable)
            y, x = np.divmod(rng.integers(taken[0].size, size=_PIXELS), taken.shape[2])
            for column, value in zip(
                targets, ((u, v), taken[:, y, x], wanted[:, y, x], gray, known), strict=True
            ):
                column[index] = value
            index += 1
    return Bank(features, contexts, targets)


def learn(
    bank: Bank, widths: tuple[int, int, int, int], decoder: bool, steps: int, rng: np.random.Generator
) -> Network:
    network = context_gradients.random_network(widths, decoder, RENDERED_OUTPUTS, rng)

    def gradients(indices: np.ndarray) -> tuple[float, list[np.ndarray]]:
        features, contexts, targets = bank.take(indices)
        features = mirrored(features) if indices[0] % 2 else features
        return context_gradients.gradients(network, features, contexts, functools.partial(cast_loss, targets))

    descend(network.matrices(), gradients, len(bank.contexts), steps, rng, _RATE, chunk=16 if decoder else 32)
    return network


def presumed(photographs: Photographs) -> Verdicts:
    """For the first network, only faces and sets taken mostly by daylight count, as balanced."""
    trusted = photographs.of("flickr8k", "flowers", "intel-scenes", "fairface", "cid22", "clic-kodak")
    return Verdicts(np.zeros((len(trusted), 3)), trusted.astype(float), np.zeros(len(trusted), bool))


def found_casts(finder: Network, photographs: Photographs) -> np.ndarray:
    """(N, 3): u, v and shoulder."""
    described = [describe(sampled(codes / np.float32(255)).planes) for codes in photographs.codes]
    features = np.array([row[0] for row in described])
    contexts = np.array([context(u, v, max(usable, 1)) for _, u, v, usable in described], np.float32)
    views = [context_gradients.outputs_of(finder, view, contexts) for view in (features, mirrored(features))]
    return casts_of(np.array([row[1:3] for row in described]), np.mean(views, axis=0))


def judged(photographs: Photographs, found: np.ndarray) -> Verdicts:
    """A cast is a mistake in a snapshot, and in the other photographs that `mistakes.txt` lists."""
    listed = resources.files(__package__).joinpath("mistakes.txt").read_text("utf-8").splitlines()
    mistaken = photographs.of(*SNAPSHOTS) | np.isin(photographs.names, listed)
    degrees = angular_error(to_rgb(found[:, :2]), np.ones(3))
    casts = found.copy()
    casts[:, :2] *= (mistaken * np.interp(degrees, _FAINT, (0, 1)))[:, None]
    coloured = degrees > _MOOD
    # Strongly coloured pictures are the hard ones, whichever way they were judged.
    return Verdicts(casts, 1.0 + 1.5 * coloured, coloured & ~mistaken & ~photographs.of("flowers"))
