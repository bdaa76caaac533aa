"""What shares a clip with the horse, and keeps its place in the world: a jump, a fence, a handler, other horses."""

from collections.abc import Callable

import numpy as np

from .company import LED, led_by
from .horses import PosedHorse, pose, random_individual
from .props import obstacle, random_fence
from .sequences import Sequence, random_sequence
from .surfaces import Owner, Surface, moved, on_floor, unit

Company = Callable[[float, PosedHorse], list[Surface]]
"""The surfaces at a frame, which need not be whole, given the main horse as it then is."""

_CLEARANCE = 1.5


def random_company(sequence: Sequence, times_s: np.ndarray, eyes: np.ndarray, seed: int) -> Company:
    """Nothing stands in the way of the horse, or of the [frames, 3] camera."""
    rng, track = np.random.default_rng(seed), sequence.pelvis_positions.double().numpy()
    members: list[Company] = []
    things = _fence_in_front(track, eyes, rng) if rng.random() < 0.2 else []
    if sequence.action == "jump":
        things += _jump_below(sequence, rng)
    if sequence.action in LED and rng.random() < 0.25:
        members.append(_handler(track, int(rng.integers(2**31))))
    for _ in range(rng.choice(3, p=(0.8, 0.14, 0.06))):
        members += _other_horse(track, times_s, eyes, rng)
    return lambda frame, horse: [*things, *(surface for member in members for surface in member(frame, horse))]


def _fence_in_front(track: np.ndarray, eyes: np.ndarray, rng: np.random.Generator) -> list[Surface]:
    """Between the two paths, if a straight line parts them."""
    away = unit((track - eyes)[len(track) // 2, :2])
    nearest, furthest = (eyes[:, :2] @ away).max() + _CLEARANCE, (track[:, :2] @ away).min() - _CLEARANCE
    if furthest < nearest:
        return []
    middle = track[len(track) // 2, :2]
    x, y = middle + away * (max(furthest - rng.exponential(0.6), nearest) - middle @ away)
    return [moved(random_fence(rng, 12), on_floor(x, y, np.arctan2(away[1], away[0]) + np.pi / 2))]


def _jump_below(sequence: Sequence, rng: np.random.Generator) -> list[Surface]:
    """Under the top of the leap, if the clip holds it."""
    heights = sequence.pelvis_positions[:, 2].numpy()
    top = int(heights.argmax())
    if not 0 < top < len(heights) - 1 or heights[top] < 1:
        return []
    x, y, z = sequence.pelvis_positions[top].tolist()
    yaw = float(sequence.angles[top, 0])
    return [moved(obstacle(z - 0.85, rng), on_floor(x, y, yaw + np.pi / 2))]


def _handler(track: np.ndarray, seed: int) -> Company:
    walked = np.append(0, np.linalg.norm(np.diff(track[:, :2], axis=0), axis=1).cumsum())

    def beside(frame: float, horse: PosedHorse) -> list[Surface]:
        stride = 0.2 * float(np.sin(6 * np.interp(frame, np.arange(len(walked)), walked)))
        return led_by(horse, horse.joints[3, :2] + 0.55 * horse.forward, 0.0, stride, np.random.default_rng(seed))

    return beside


def _other_horse(track: np.ndarray, times_s: np.ndarray, eyes: np.ndarray, rng: np.random.Generator) -> list[Company]:
    """Mostly beyond the main horse, sometimes passing in front of it; none if no place is clear."""
    other, middle = random_individual(rng), len(track) // 2
    sequence = random_sequence(other.rest_joints, times_s, rng, str(rng.choice(("idle", "graze", "walk", "trot"))))
    path, away = sequence.pelvis_positions.double().numpy(), unit((track - eyes)[middle] * (1, 1, 0))
    for _ in range(8):
        place = on_floor(0, 0, rng.uniform(0, 2 * np.pi))
        offset = away * rng.uniform(-3, 6) + np.cross(away, (0, 0, 1)) * rng.normal(0, 1.5)
        place[:2, 3] = (track[middle] + offset - place[:, :3] @ path[middle])[:2]
        placed = (path @ place[:, :3].T + place[:, 3])[:, :2]
        if min(np.linalg.norm(placed - avoided[:, :2], axis=1).min() for avoided in (track, eyes)) > 1.5 * _CLEARANCE:
            return [lambda frame, _, at=place: [moved(pose(other, *sequence.at(frame), Owner.OTHER_HORSE).surface, at)]]
    return []
