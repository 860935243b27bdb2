"""The learning-free methods beside the nearest thing that a few OpenCV calls give, on every pixel."""

import cv2
import numpy as np
import pytest

import fastcc
from fastcc.models.registry import LEARNING_FREE
from tests.scenes import scene


def gradient(image):
    return cv2.magnitude(cv2.Sobel(image, cv2.CV_32F, 1, 0), cv2.Sobel(image, cv2.CV_32F, 0, 1))


def grayness(image):
    rgb = image.astype(np.float32)
    chroma = cv2.log(rgb / cv2.transform(rgb, np.ones((3, 3), np.float32)))
    index = cv2.blur(cv2.transform(gradient(chroma), np.float32([[1, 0, 1]])), (3, 3))
    last = index.size // 100
    return cv2.mean(rgb, (index <= np.partition(index, last, axis=None)[last]).view(np.uint8))


PEERS = {
    "gray-world": cv2.mean,
    "white-patch": lambda image: cv2.reduce(image, 0, cv2.REDUCE_MAX).max(axis=(0, 1)),
    "shades-of-gray": lambda image: cv2.mean(cv2.pow(image.astype(np.float32), 6)),
    "gray-edge": lambda image: cv2.meanStdDev(gradient(image)),
    "gray-edge-2": lambda image: cv2.meanStdDev(cv2.Laplacian(image, cv2.CV_32F)),
    "grayness-index": grayness,
}


@pytest.mark.parametrize("size", [(48, 64), (1080, 1920)], ids=["64x48", "1080p"])
@pytest.mark.parametrize("name", LEARNING_FREE)
def test_learning_free(race, name, size):
    image = (scene(*size) * 4095).astype(np.uint16)
    race(lambda: fastcc.estimate(image, name), lambda: PEERS[name](image), "OpenCV primitives")
