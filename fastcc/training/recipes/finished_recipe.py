"""The networks for rendered pictures.

A first network learns what a cast is from sensor scenes, whose light was measured. It then finds the
real casts among the photographs. The shipped networks learn from both, and learn which casts are mistakes.
"""

import functools
from collections.abc import Iterable, Sequence
from importlib import resources
from typing import NamedTuple

import numpy as np

from ...colour.spaces import angular_error, to_rgb
from ...models.context_net import RENDERED_OUTPUTS, Network, fitted, mirrored
from ...models.pixel_net import CONTEXT, context, describe
from ..network import context_gradients
from ..network.cast_loss import Targets, cast_loss, casts_of
from ..network.descent import descend
from .finished_scenes import Studio, Verdicts, sampled, without_cast
from .photographs import Photographs
from .school import scaled

_RATE = 0.012
# Of sensor scenes and of graphics among the examples, and of simulated mistakes among the photographs.
SHARES = (0.27, 0.015, 0.55)
EXAMPLES, TEACHERS, _FINDERS_SHARE = 300_000, 3, 0.5
_SMALL = (32, 32, 48, 128)
# Widths, whether there is a decoder, and steps.
_STUDENTS = {"default": (_SMALL, False, 12_000), "accurate": ((48, 64, 64, 128), False, 7000)}
# The colour difference is measured on this many pixels of each example.
_PIXELS = 96
_EVEN = np.arange(64) * 3 // 2
# Sets whose pictures were chosen or edited by their makers, and sets taken mostly by lamplight.
MEANT, INDOORS = ("cid22", "clic-kodak", "pexels-day-night"), ("houses", "food")
# In degrees: a cast found below the first is as likely the finder's own error, and above the second is whole.
_FAINT = (4.5, 8.5)
# A picture this many degrees from neutral is strongly coloured. If it was meant so, it shows a mood.
_COLOURED = 9.0
# The finder has seen few faces, and takes some of their colour for a cast.
_ON_SKIN = 0.8
# The photographs all come from cameras with at least this shoulder.
_CAMERA_SHOULDER = 0.8
# How often to draw the hard pictures, beside 1 for the rest.
_MISTAKE_WEIGHT, _COLOURED_WEIGHT, _MOOD_WEIGHT = 6.0, 2.2, 5.0


class Bank(NamedTuple):
    features: np.ndarray
    contexts: np.ndarray
    targets: Targets

    def take(self, indices: np.ndarray | slice) -> "Bank":
        targets = Targets(*(column[indices] for column in self.targets))
        return Bank(self.features[indices].astype(np.float32), self.contexts[indices], targets)


def draw_bank(studio: Studio, count: int, rng: np.random.Generator) -> Bank:
    count = scaled(count)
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
    bank: Bank,
    widths: tuple[int, int, int, int],
    decoder: bool,
    steps: int,
    rng: np.random.Generator,
    taught: np.ndarray | None = None,
) -> Network:
    network = context_gradients.random_network(widths, decoder, RENDERED_OUTPUTS, rng)

    def gradients(indices: np.ndarray) -> tuple[float, list[np.ndarray]]:
        features, contexts, targets = bank.take(indices)
        features = mirrored(features) if indices[0] % 2 else features
        loss = functools.partial(cast_loss, targets, taught=None if taught is None else taught[indices])
        return context_gradients.gradients(network, features, contexts, loss)

    descend(
        network.matrices(),
        gradients,
        len(bank.contexts),
        scaled(steps),
        rng,
        _RATE,
        chunk=16 if decoder else 32,
    )
    return network


def learn_finder(studio: Studio, rng: np.random.Generator) -> Network:
    return learn(draw_bank(studio, 90_000, rng), _SMALL, True, 3500, rng)


def learn_teacher(bank: Bank, rng: np.random.Generator) -> Network:
    return learn(bank, _SMALL, False, 5000, rng)


def lessons(bank: Bank, finder: Network, teachers: Sequence[Network]) -> np.ndarray:
    """The teachers' mean outputs, with a cast that is partly the finder's.

    Photographs keep some of their casts, so a network that learns from them leaves real ones half removed.
    """
    found, *taught = (context_gradients.outputs_of(each, *bank[:2]) for each in (finder, *teachers))
    outputs = np.mean(taught, axis=0)
    outputs[:, :2] += _FINDERS_SHARE * (found - outputs)[:, :2]
    return outputs


def learn_student(name: str, bank: Bank, taught: np.ndarray, rng: np.random.Generator) -> Network:
    return learn(bank, *_STUDENTS[name], rng, taught)


def _found(finder: Network, pictures: Iterable[np.ndarray]) -> np.ndarray:
    """(N, 3): u, v and shoulder."""
    described = [describe(sampled(codes[:, _EVEN[:, None], _EVEN]).planes) for codes in pictures]
    features = np.array([row[0] for row in described])
    contexts = np.array([context(u, v, max(usable, 1)) for _, u, v, usable in described])
    outputs = context_gradients.outputs_of(finder, features, contexts)
    return casts_of(np.array([row[1:3] for row in described]), outputs)


def judged(photographs: Photographs, finder: Network) -> Verdicts:
    """A cast is a mistake in the photographs that `mistakes.txt` lists, and a warm one indoors is too."""
    names = resources.files(__package__).joinpath("mistakes.txt").read_text("utf-8").splitlines()
    listed, faces = np.isin(photographs.names, names), photographs.of("fairface")
    casts = _found(finder, (codes / np.float32(255) for codes in photographs.codes))
    degrees = angular_error(to_rgb(casts[:, :2]), np.ones(3))
    # A strong real cast is often half removed at first, so what is left is looked for again.
    again = np.flatnonzero(listed & ~faces)
    left = _found(finder, (without_cast(photographs.codes[n] / np.float32(255), casts[n]) for n in again))
    casts[again, :2] += left[:, :2] * (left[:, :2] * casts[again, :2] > 0)
    casts[:, 2] = np.maximum(casts[:, 2], _CAMERA_SHOULDER)
    warm = (casts[:, 1] > 0) & (casts[:, 0] < casts[:, 1] / 4) & (degrees < _COLOURED + 2) & ~listed
    lamplit = warm * photographs.of(*INDOORS) * np.interp(degrees, _FAINT, (0, 1))
    mistaken = np.where(listed, np.where(faces, _ON_SKIN, 1), lamplit)
    slight = warm * (1 - lamplit) * ~(faces | photographs.of("flowers", *MEANT))
    coloured = degrees > _COLOURED
    moods = coloured & photographs.of(*MEANT)
    weights = np.select([listed, moods, coloured], [_MISTAKE_WEIGHT, _MOOD_WEIGHT, _COLOURED_WEIGHT], 1)
    return Verdicts(_share(casts, mistaken), _share(casts, slight), weights, moods)


def _share(casts: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.column_stack([casts[:, :2] * shares[:, None], casts[:, 2]])
