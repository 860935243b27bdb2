"""Simulated frames of every size, and OpenCV's estimators, for the timings."""

import functools

import cv2
import numpy as np

from tests.scenes import COOL, LIGHT, WARM, scene

SIZES = {
    "64x48": (48, 64),
    "333x251": (251, 333),
    "1080p": (1080, 1920),
    "12MP": (3001, 4003),
    "100MP": (8737, 11651),
}


def enlarged(tile, height, width):
    return np.tile(tile, (-(-height // len(tile)), -(-width // tile.shape[1]), 1))[:height, :width].copy()


@functools.lru_cache(maxsize=1)
def counts(size):
    """12-bit linear RGB."""
    height, width = SIZES[size]
    return enlarged((scene(min(height, 601), min(width, 803)) * 4095).astype(np.uint16), height, width)


def octets(size):
    return (counts(size) >> 4).astype(np.uint8)


@functools.lru_cache(maxsize=1)
def mixed_light(size):
    """8-bit sRGB, warm on the left and cool on the right, so that a map cannot take the short way out."""
    height, width = SIZES[size]
    lights = np.where(np.arange(256)[:, None] < 128, WARM, COOL) / np.sqrt(WARM * LIGHT)
    picture = (scene(light=lights) ** (1 / 2.2) * 255).astype(np.uint8)
    return cv2.resize(picture, (width, height))


def learned_features(image, calls=1):
    balancer = cv2.xphoto.createLearningBasedWB()
    return lambda: [balancer.extractSimpleFeatures(image) for _ in range(calls)]


def learned_balance(image):
    return functools.partial(cv2.xphoto.createLearningBasedWB().balanceWhite, image)


def gray_world_balance(image):
    return functools.partial(cv2.xphoto.createGrayworldWB().balanceWhite, image)
