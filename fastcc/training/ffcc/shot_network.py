"""Training FFCC's weights together with the network that blends them by metadata."""

from collections.abc import Sequence

import numpy as np

from ...errors import FastccError
from ...frames.frame import UNKNOWN_SHOT, Shot
from ...models.shot_network import UNITS, ShotNetwork, encode_shot
from ..data.dataset import Dataset
from .objective import Objective

# How often training hides each field, so that the network learns to do without it.
_HIDDEN = 0.15


def shots_of(data: Dataset, metadata: bool, depth: int) -> tuple[list[Shot], int | None]:
    """Each image's metadata and the network's depth, which is None if there is to be no network."""
    if not metadata:
        if depth != 2:
            raise FastccError(f"depth={depth!r} is the depth of the metadata network; add metadata=True")
        return [UNKNOWN_SHOT] * len(data), None
    shots = [frame.shot for frame in data.images]
    if data.cameras is not None:
        named = zip(shots, data.cameras, strict=True)
        shots = [shot._replace(camera_name=shot.camera_name or camera or None) for shot, camera in named]
    if set(shots) == {UNKNOWN_SHOT}:
        raise FastccError(
            "metadata=True, but no image has any; give each Frame a camera_name, shutter, f_number or iso, "
            "or add such columns to labels.csv"
        )
    return shots, depth


class JointObjective:
    """`Objective.blended` as a function of one flat vector: five sets of unknowns, then the layers."""

    def __init__(
        self, objective: Objective, shots: Sequence[Shot], size: int, depth: int, rng: np.random.Generator
    ) -> None:
        self._objective = objective
        self._cameras = tuple(sorted({str(shot.camera_name) for shot in shots if shot.camera_name}))
        logs = np.ma.log(np.array([[value or 0.0 for value in shot[1:]] for shot in shots]))
        self._usual = logs.mean(axis=0).filled(0).astype(np.float32)
        seen = (Shot._make(None if rng.random() < _HIDDEN else value for value in shot) for shot in shots)
        self._features = np.array([encode_shot(shot, self._cameras, self._usual) for shot in seen])
        self._whitening = _whitening(self._features)

        # The last of `depth` layers is the blend itself. Positive biases keep the few units alive.
        first = rng.normal(0, 0.3 / np.sqrt(self._whitening.shape[1]), (self._whitening.shape[1], UNITS))
        hidden = rng.normal(0, 0.15, (depth - 2, UNITS + 1, UNITS)) + np.eye(UNITS + 1, UNITS)
        first[-1] = 0.3
        sets = rng.normal(0, 1e-4, (1 + UNITS, size))
        self._shapes = sets.shape, first.shape, hidden.shape
        self.start = np.concatenate([sets, first, hidden], axis=None)

    def split(self, vector: np.ndarray) -> tuple[np.ndarray, ShotNetwork]:
        parts = np.split(vector, np.cumsum([np.prod(shape) for shape in self._shapes[:-1]]))
        sets, first, hidden = (part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True))
        return sets, ShotNetwork(self._cameras, self._usual, self._whitening @ first, hidden)

    def __call__(self, vector: np.ndarray) -> tuple[float, np.ndarray]:
        sets, network = self.split(vector)
        outputs = network.activations(self._features)
        value, by_sets, by_blends = self._objective.blended(sets, np.insert(outputs[-1], 0, 1, axis=1))
        by_output = by_blends[:, 1:]
        by_layers: list[np.ndarray] = []
        for index, layer in reversed(list(enumerate([network.first, *network.hidden]))):
            by_sum = by_output * (outputs[index + 1] > 0)
            by_layers.insert(0, np.vstack([outputs[index].T @ by_sum, by_sum.sum(axis=0)]))
            by_output = by_sum @ layer[:-1].T
        return value, np.concatenate([by_sets, self._whitening.T @ by_layers[0], *by_layers[1:]], axis=None)


def _whitening(features: np.ndarray) -> np.ndarray:
    """Turns a layer on whitened features into one on plain features. Both have their bias last."""
    mean = features.mean(axis=0)
    variances, directions = np.linalg.eigh((features - mean).T @ (features - mean) / len(features))
    # The added variance keeps a direction that hardly varied in training from being magnified.
    varied = variances > 1e-6
    matrix = directions[:, varied] / np.sqrt(variances[varied] + 0.02)
    return np.block([[matrix, np.zeros((len(matrix), 1))], [-mean @ matrix, np.ones(1)]])
