"""Random plans for simulated rooms: walls, a doorway, furniture, windows, lamps and a viewpoint."""

from typing import NamedTuple

import numpy as np

# Daylight, and two kinds of lamp.
LIGHT_KINDS = 3
_EVERY_WAY = np.zeros(3, np.float32)


class Source(NamedTuple):
    kind: int
    place: np.ndarray
    facing: np.ndarray
    power: float


class RoomPlan(NamedTuple):
    """`boxes` (n, 2, 3) are opposite corners, and `balls` (n, 4) centres and radii. `view` takes a place
    in the picture to a ray. `divide` is the z of a wall with a doorway, or lies beyond the room."""

    size: np.ndarray
    paints: np.ndarray
    boxes: np.ndarray
    balls: np.ndarray
    glowing: np.ndarray
    sources: list[Source]
    eye: np.ndarray
    view: np.ndarray
    divide: float


def random_paint(rng: np.random.Generator, white: float, wood: float) -> np.ndarray:
    """Linear sRGB. The rest are paints of any hue, most of them pale."""
    kind = rng.random()
    if kind < white:
        return rng.uniform(0.6, 0.88) * np.exp(
            rng.normal(0, 0.01, 3) + rng.exponential(0.025) * np.array([0.4, 0, -1])
        )
    if kind < white + wood:
        depth = rng.uniform(0.15, 1.3)
        tint = depth * np.array([rng.uniform(0.45, 0.8), 0, -rng.uniform(0.7, 1.1)])
    else:
        depth = rng.random() ** 2
        tint = depth * rng.normal(0, 0.8, 3)
    return np.exp(tint - tint.max()) * rng.uniform(0.5 - 0.35 * depth, 0.8 - 0.2 * depth)


def random_plan(rng: np.random.Generator) -> RoomPlan:
    size = rng.uniform((2.2, 2.3, 3), (6, 3.2, 8))
    wall = random_paint(rng, 0.55, 0.2)
    walls = [wall if rng.random() < 0.85 else random_paint(rng, 0.3, 0.2) for _ in range(4)]
    paints = np.array(
        [*walls[:2], 0.75 * random_paint(rng, 0.15, 0.7), random_paint(rng, 0.93, 0.05), *walls[2:]]
    )
    divide = size[2] * rng.uniform(0.5, 0.75) if rng.random() < 0.4 else 99.0
    boxes = [*_doorway(size, divide, rng), *(_furniture(size, rng) for _ in range(rng.integers(4, 12)))]
    balls = [
        (*rng.uniform((0, 0.3, 1.5), (size[0], 1.3, size[2])), rng.uniform(0.08, 0.4))
        for _ in range(rng.integers(7))
    ]
    glowing = [-1] * (6 + len(boxes))
    sources: list[Source] = []
    for _ in range(rng.integers(1, 3)):
        pane, lights = _window(size, rng)
        boxes, glowing, sources = [*boxes, pane], [*glowing, 0], sources + lights
    glowing += [-1] * len(balls)
    for kind in (1, 2, *rng.integers(1, LIGHT_KINDS, rng.integers(3)).tolist()):
        lamp = _lamp(size, kind, rng)
        sources += [
            lamp._replace(place=lamp.place + rng.normal(0, 0.05, 3).astype(np.float32)) for _ in range(2)
        ]
        balls, glowing = [*balls, (*lamp.place, rng.uniform(0, 0.17))], [*glowing, kind]
    eye = rng.uniform((0.3, 1, 0.2), (size[0] - 0.3, 1.7, 0.6))
    view = _view(np.arctan2(size[0] / 2 - eye[0], 2.5) + rng.normal(0, 0.25), rng)
    room, colours, solids, spheres, place = (
        np.array(x, np.float32) for x in (size, paints, boxes, balls, eye)
    )
    return RoomPlan(room, colours, solids, spheres, np.array(glowing), sources, place, view, divide)


def _doorway(size: np.ndarray, z: float, rng: np.random.Generator) -> list[np.ndarray]:
    if z > size[2]:
        return []
    width = rng.uniform(0.8, 0.6 * size[0] + 0.3)
    left = rng.uniform(0, size[0] - width)
    corners = (((0, 0), (left, size[1])), ((left + width, 0), size[:2]), ((0, 2.05), size[:2]))
    return [np.array([(*low, z - 0.06), (*high, z + 0.06)]) for low, high in corners]


def _furniture(size: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """On the floor, as a bed or a cupboard; on a wall, as a shelf or a picture; or a table's top."""
    kind, extent = rng.random(), rng.uniform((0.3, 0.35, 0.3), (1.8, 1.0, 1.8))
    height = 0.0 if kind < 0.5 else rng.uniform(0.6, 1.5)
    if kind < 0.12:
        extent[1] = 2.05
    elif kind > 0.9:
        extent[1] = 0.06
    low = rng.uniform((0, height, 1.2), (size[0] - extent[0], height, size[2] - extent[2]))
    if kind < 0.25 or 0.5 < kind < 0.9:
        axis = 2 * int(rng.random() < 0.45)
        extent[axis] = 0.04 if rng.random() < 0.5 else rng.uniform(0.25, 0.6)
        low[axis] = (size[axis] - extent[axis]) * (axis == 2 or rng.random() < 0.5)
    return np.array([low, low + extent])


def _window(size: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, list[Source]]:
    axis, far, sill = 2 * int(rng.random() < 0.4), rng.random() < 0.6, rng.uniform(0.1, 1.2)
    extent = np.array([rng.uniform(0.6, 2.1), rng.uniform(1.9, 2.2) - sill, rng.uniform(0.6, 2.5)])
    extent[axis] = 0.02
    low = rng.uniform(0, size - extent)
    low[1], low[axis] = sill, (size[axis] - 0.02) * far
    inward = np.float32(1 - 2 * far) * np.eye(3, dtype=np.float32)[axis]
    # Sky light comes from above, and the ground is darker.
    facing = inward - np.array([0, rng.uniform(0, 0.6), 0], np.float32)
    shares = np.array([rng.permutation(5) + rng.random(5) for _ in range(3)]).T / 5
    places = (low + shares * extent + 0.06 * inward).astype(np.float32)
    return np.array([low, low + extent]), [Source(0, place, facing, float(extent.prod())) for place in places]


def _lamp(size: np.ndarray, kind: int, rng: np.random.Generator) -> Source:
    """Hanging, set into the ceiling, or standing by a wall."""
    place, style = rng.uniform((0.3, 0.9, 0.3), size - (0.3, 0.5, 0.3)), rng.random()
    if style < 0.65:
        place[1] = size[1] - (0.1 if style < 0.2 else rng.uniform(0.2, 0.7))
    else:
        axis = 2 * int(rng.random() < 0.5)
        place[axis] = size[axis] - 0.3 if axis == 2 or rng.random() < 0.5 else 0.3
    facing = np.array([0, -1, 0], np.float32) if style < 0.2 else _EVERY_WAY
    return Source(kind, place.astype(np.float32), facing, 2 ** rng.normal(0, 0.7))


def _view(yaw: float, rng: np.random.Generator) -> np.ndarray:
    pitch, spread = rng.normal(0.08, 0.1), rng.uniform(0.4, 1.15)
    turn = np.array([[np.cos(yaw), 0, np.sin(yaw)], [0, 1, 0], [-np.sin(yaw), 0, np.cos(yaw)]])
    tilt = np.array([[1, 0, 0], [0, np.cos(pitch), -np.sin(pitch)], [0, np.sin(pitch), np.cos(pitch)]])
    return (turn @ tilt * (spread, spread * rng.uniform(0.6, 0.85), 1)).astype(np.float32)
