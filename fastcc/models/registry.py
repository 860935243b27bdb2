"""Every method, in one table. It holds only names and numbers, so that `--help` can read it."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple


class Method(NamedTuple):
    """A bundled model, and how it and users' models of its sort are made.

    kinds: of the estimators in its files. The kind "pixel-net" is the class `PixelNet` in `pixel_net.py`.
    recipe: the module of `fastcc.training` whose `recipe(name, sets, root, seed)` makes the bundled weights.
        A method with none learns nothing, and its first kind is built from `arguments`.
    trainer: the module of `fastcc.training` whose `fit(data, **arguments, ...)` serves `train`.
    adapts: the trainer starts from `base`, which is this method's bundled model unless another is given.
    """

    kinds: tuple[str, ...]
    recipe: str | None = None
    trainer: str | None = None
    arguments: Mapping[str, Any] = {}
    adapts: bool = False


def _patch_cnn(salient: bool, multiscale: bool) -> Method:
    arguments = {"salient": salient, "multiscale": multiscale}
    return Method(("patch-cnn",), "patch_cnn.fitting", "patch_cnn.fitting", arguments)


def _minkowski(order: int, power: float, variance: float) -> Method:
    """The variance, in log-chroma, matches the method's mean error on the NUS set."""
    return Method(("minkowski",), arguments={"order": order, "power": power, "variance": variance})


REGISTRY = {
    "default": Method(
        ("pixel-net", "context-net", "either", "blend"),
        "recipes.networks",
        "network.adaptation",
        adapts=True,
    ),
    "accurate": Method(
        ("either", "context-net", "blend"), "recipes.networks", "network.adaptation", adapts=True
    ),
    "no-prior": Method(("pixel-net",), "recipes.networks"),
    "ffcc": Method(("ffcc",), "recipes.ffcc_recipe", "ffcc.photographs"),
    "iffcc": Method(("ffcc",), "recipes.ffcc_recipe", "ffcc.windows"),
    "cnn": _patch_cnn(salient=False, multiscale=False),
    "cnn-sp": _patch_cnn(salient=True, multiscale=False),
    "cnn-ms": _patch_cnn(salient=False, multiscale=True),
    "cnn-mssp": _patch_cnn(salient=True, multiscale=True),
    "gray-world": _minkowski(0, 1.0, 0.024),
    "white-patch": _minkowski(0, math.inf, 0.039),
    "shades-of-gray": _minkowski(0, 6.0, 0.023),
    "gray-edge": _minkowski(1, 2.0, 0.016),
    "gray-edge-2": _minkowski(2, 2.0, 0.016),
    "grayness-index": Method(("grayness",)),
}

BUNDLED = tuple(REGISTRY)
TRAINED = tuple(name for name, method in REGISTRY.items() if method.recipe)
LEARNING_FREE = tuple(name for name in BUNDLED if name not in TRAINED)
TRAINABLE = tuple(name for name, method in REGISTRY.items() if method.trainer)
KINDS = frozenset(kind for method in REGISTRY.values() for kind in method.kinds)
