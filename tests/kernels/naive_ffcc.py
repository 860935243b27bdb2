"""FFCC in plain NumPy, as the papers state it."""

import itertools

import numpy as np


def random_planes(height, width, seed=0, usable=0.9):
    rng = np.random.default_rng(seed)
    planes = rng.uniform(0.02, 1, (height, width)) * np.exp(rng.normal(0, 0.3, (3, height, width)))
    planes = planes * (rng.random((height, width)) < usable)
    return (planes / max(planes.max(), 1e-9)).astype(np.float32)


def over_neighbours(planes, reach, summarise):
    """summarise(centre (3, 1), usable neighbours (3, k), their (dy, dx)) at each usable sample."""
    _, height, width = planes.shape
    out = np.zeros(planes.shape)
    steps = np.array(list(itertools.product(range(-reach, reach + 1), repeat=2)))
    for y, x in zip(*np.nonzero(planes[1]), strict=True):
        near = planes[:, np.clip(y + steps[:, 0], 0, height - 1), np.clip(x + steps[:, 1], 0, width - 1)]
        usable = near[1] > 0
        out[:, y, x] = summarise(
            planes[:, y, x, None].astype(float), near[:, usable].astype(float), steps[usable]
        )
    return out


def deviation(planes):
    return over_neighbours(planes, 1, lambda own, near, _: abs(own - near).sum(1) / max(near.shape[1] - 1, 1))


def chroma(image, grid, first=True):
    """The voters' (u, v) in bins, (2, voters)."""
    red, green, blue = image[:, image.min(axis=0) >= grid[3 if first else 4]].astype(float)
    return (np.log([green / red, green / blue]) - np.array(grid[:2])[:, None]) / grid[2]


def histogram(image, grid, bins, first):
    counts = np.zeros((bins, bins), int)
    np.add.at(counts, tuple(np.floor(chroma(image, grid, first) + 0.5).astype(int) % bins), 1)
    return counts


def probabilities(histograms, maps, samples):
    shares = [counts / max(counts.sum(), np.ceil(samples / 32)) for counts in histograms]
    response = np.fft.ifft2((np.fft.fft2(shares) * np.fft.fft2(maps[:-2].astype(float))).sum(axis=0)).real
    scores = maps[-2] * response + maps[-1]
    mass = np.exp(scores - scores.max())
    return mass / mass.sum()


def wrap(offset, bins):
    return (offset + bins / 2) % bins - bins / 2


def gaussian(mass, bin_width):
    """The mean in bins, and the covariance in log-chroma."""
    bins = len(mass)
    places = np.indices(mass.shape).reshape(2, -1)
    mean = np.angle(np.exp(2j * np.pi * places / bins) @ mass.ravel()) * bins / (2 * np.pi)
    covariance = np.cov(wrap(places - mean[:, None], bins), aweights=mass.ravel(), bias=True)
    return mean, covariance * bin_width**2 + np.eye(2) / 32**2


def posterior(images, maps, grid, readout):
    bins, (lean, spread) = maps.shape[-1], readout
    mass = probabilities(
        [histogram(image, grid, bins, k == 0) for k, image in enumerate(images)], maps, images[0][0].size
    )
    mean, covariance = gaussian(mass, grid[2])
    anchor = (1 - lean) * (bins - 1) / 2 + lean * chroma(images[0], grid).mean(axis=1)
    uv = grid[:2] + grid[2] * (anchor + wrap(mean - anchor, bins))
    return (*uv, *spread * covariance[np.triu_indices(2)])
