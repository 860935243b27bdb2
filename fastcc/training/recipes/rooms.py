"""Simulated rooms, ray-traced with each kind of light's shading kept apart, to be lit in any colours.

Light falls off, casts shadows and bounces off the walls. Lengths are metres, and y is up.
"""

from typing import NamedTuple

import numpy as np

from .room_plans import LIGHT_KINDS, RoomPlan, random_plan

SIDE = 64
_PATCHES, _BOUNCES = 160, 3
_OFF_SURFACE = np.float32(0.004)


class Room(NamedTuple):
    """For each sample: `shading` (LIGHT_KINDS, 3, n) of a white light, its `surface`, and `places` (2, n)
    on it. `paints` (6, 3) are the colours of the first six surfaces, which tinted the bounced light, and
    `glowing` is each surface's kind of light, or -1."""

    shading: np.ndarray
    surface: np.ndarray
    places: np.ndarray
    paints: np.ndarray
    glowing: np.ndarray


def random_room(rng: np.random.Generator) -> Room:
    plan = random_plan(rng)
    points, normals, surface = _seen(plan)
    patches, facing, sides, area = _patches(plan, rng)
    lit = _direct(plan, np.concatenate([points, patches], axis=1), np.concatenate([normals, facing], axis=1))
    direct, on_patches = lit[:, None, : SIDE**2], lit[:, None, SIDE**2 :]
    albedo, between = plan.paints[sides].T, _form_factors(plan, patches, facing, patches, facing, area)
    leaving = albedo * on_patches
    for _ in range(_BOUNCES - 1):
        leaving = albedo * (on_patches + leaving @ between)
    shading = direct + leaving @ _form_factors(plan, points, normals, patches, facing, area)
    shading /= shading[:, 1:2].mean(axis=2, keepdims=True) + 1e-9
    axis = np.abs(normals).argmax(axis=0)
    places = np.array([np.where(axis == 1, points[2], -points[1]), np.where(axis == 0, points[2], points[0])])
    return Room(
        np.minimum(shading, 1e3).astype(np.float16),
        surface.astype(np.uint8),
        places.astype(np.float16),
        plan.paints,
        plan.glowing,
    )


def _slabs(starts: np.ndarray, steps: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where rays (3, n) enter and leave each pair of a box's planes, in `steps`."""
    first, second = (box[0][:, None] - starts) / steps, (box[1][:, None] - starts) / steps
    return np.minimum(first, second), np.maximum(first, second)


def _seen(plan: RoomPlan) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each sample's point, normal and surface: six sides of the room, then the boxes, then the balls."""
    y, x = np.mgrid[1 : -1 : SIDE * 1j, -1 : 1 : SIDE * 1j].reshape(2, -1).astype(np.float32)
    rays, eye = plan.view @ np.array([x, y, np.ones_like(x)]) + np.float32(1e-7), plan.eye[:, None]
    leaves = _slabs(eye, rays, np.array([0 * plan.size, plan.size]))[1]
    depth, axis = leaves.min(axis=0), leaves.argmin(axis=0)
    surface = 2 * axis + (np.take_along_axis(rays, axis[None], 0)[0] > 0)
    for number, box in enumerate(plan.boxes, 6):
        enters, leaves = _slabs(eye, rays, box)
        near = enters.max(axis=0)
        hit = (near < leaves.min(axis=0)) & (near > 0.3) & (near < depth)
        depth[hit], axis[hit], surface[hit] = near[hit], enters[:, hit].argmax(axis=0), number
    normals = -np.sign(rays) * (np.arange(3)[:, None] == axis)
    squares = (rays * rays).sum(axis=0)
    for number, ball in enumerate(plan.balls, 6 + len(plan.boxes)):
        centre, radius = ball[:3, None] - eye, ball[3]
        middle = (centre * rays).sum(axis=0) / squares
        inside = middle**2 + (radius**2 - (centre**2).sum()) / squares
        near = middle - np.sqrt(np.maximum(inside, 0))
        hit = (inside > 0) & (near > 0.3) & (near < depth)
        depth[hit], surface[hit], normals[:, hit] = near[hit], number, (near * rays - centre)[:, hit] / radius
    return eye + depth * rays + _OFF_SURFACE * normals, normals, surface


def _patches(plan: RoomPlan, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Points spread over the six sides, which stand for them in bouncing light, and each one's area."""
    areas = (plan.size.prod() / plan.size).repeat(2)
    sides = np.searchsorted(np.cumsum(areas) / areas.sum(), (np.arange(_PATCHES) + 0.5) / _PATCHES)
    normals = ((np.arange(3)[:, None] == sides // 2) * (1 - 2 * (sides % 2))).astype(np.float32)
    spread = (rng.random((3, 1)) + np.array([[0.8192], [0.6710], [0.5497]]) * np.arange(_PATCHES)) % 1
    points = np.where(normals, sides % 2, spread) * plan.size[:, None] + 0.03 * normals
    return points.astype(np.float32), normals, sides, float(areas.sum()) / _PATCHES


def _direct(plan: RoomPlan, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """(LIGHT_KINDS, n): the light that comes straight from the sources."""
    total = np.zeros((LIGHT_KINDS, points.shape[1]), np.float32)
    solids = plan.boxes[plan.glowing[6 : 6 + len(plan.boxes)] < 0]
    for source in plan.sources:
        steps = source.place[:, None] - points + np.float32(1e-7)
        squares = (steps * steps).sum(axis=0)
        arriving = (
            source.power * np.maximum((steps * normals).sum(axis=0), 0) / (squares**1.5 + 0.2 * squares**0.5)
        )
        if source.facing.any():
            arriving *= np.maximum(-source.facing @ steps, 0) / squares**0.5
        reached = np.flatnonzero(arriving)
        starts, steps = points[:, reached], steps[:, reached]
        for box in solids:
            enters, leaves = _slabs(starts, steps, box)
            arriving[reached[np.maximum(enters.max(axis=0), 0) < np.minimum(leaves.min(axis=0), 1)]] = 0
        total[source.kind] += arriving
    return total


def _form_factors(
    plan: RoomPlan,
    points: np.ndarray,
    normals: np.ndarray,
    patches: np.ndarray,
    facing: np.ndarray,
    area: float,
) -> np.ndarray:
    """(patches, n): each patch's share of what a point sees. Only a dividing wall comes between them."""
    squares = np.maximum(
        (patches**2).sum(axis=0)[:, None] + (points**2).sum(axis=0) - 2 * patches.T @ points, 1e-4
    )
    towards = np.maximum(patches.T @ normals - (points * normals).sum(axis=0), 0)
    away = np.maximum(facing.T @ points - (patches * facing).sum(axis=0)[:, None], 0)
    factors = towards * away / (squares * (np.pi * squares + 2 * area))
    factors *= np.where(
        (patches[2, :, None] > plan.divide) == (points[2] > plan.divide), np.float32(1), np.float32(0.02)
    )
    # A point in a closed room sees walls all round, however few the patches.
    return 0.85 * factors / (factors.sum(axis=0) + np.float32(0.01 / area))
