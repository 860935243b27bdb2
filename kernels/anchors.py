"""Fuse each window's belief about the light with one that all windows share."""

import numpy as np

from .compilation import kernel


@kernel
def anchor_windows(posteriors: np.ndarray, prior: tuple, suspect: float, out: np.ndarray) -> None:
    """Lights `out` (2, n) from `posteriors` (n, 5) and a `prior`, each (u, v, var u, cov uv, var v).

    A window at a squared distance of `suspect` moves the light half as far as fusing would.
    """
    u, v, uu, uv, vv = prior
    for i in range(len(posteriors)):
        du, dv = posteriors[i, 0] - u, posteriors[i, 1] - v
        sum_uu, sum_uv, sum_vv = uu + posteriors[i, 2], uv + posteriors[i, 3], vv + posteriors[i, 4]
        determinant = sum_uu * sum_vv - sum_uv * sum_uv
        pull_u, pull_v = (sum_vv * du - sum_uv * dv) / determinant, (sum_uu * dv - sum_uv * du) / determinant
        trust = 1 / (1 + ((du * pull_u + dv * pull_v) / suspect) ** 4)
        out[0, i] = u + trust * (uu * pull_u + uv * pull_v)
        out[1, i] = v + trust * (uv * pull_u + vv * pull_v)
