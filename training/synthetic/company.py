"""What shares a picture with the horse: tack, people, fences and other horses."""

import numpy as np
import torch

from .actions import random_pose
from .colours import pick
from .horses import PosedHorse, pose, random_individual
from .people import handler
from .props import obstacle, random_fence
from .surfaces import Owner, Surface, moved, on_floor, unit
from .tack import headgear, leg_boots, mouth_corners, rider, rope, saddle

_LYING = ("lie", "lie_down", "get_up")
LED = ("stand", "idle", "stroll", "walk", "trot", "start", "halt", "back")
_RIDDEN_SHARES = {"stand": 0.2, "idle": 0.2, "graze": 0, **dict.fromkeys(_LYING, 0), "rear": 0.3, "jump": 0.85}
_OTHERWISE_RIDDEN = 0.35


def outfit(horse: PosedHorse, action: str, rng: np.random.Generator) -> list[Surface]:
    """Tack and rider. They depend on the seed and not on the pose, so one seed dresses every frame of a clip."""
    ridden = rng.random() < _RIDDEN_SHARES.get(action, _OTHERWISE_RIDDEN)
    surfaces = []
    if ridden or (action not in _LYING and rng.random() < 0.04):
        surfaces += saddle(horse, rng)
    if ridden:
        surfaces += rider(horse, action in ("jump", "gallop") or rng.random() < 0.1, rng)
    if ridden or rng.random() < 0.35:
        surfaces.append(headgear(horse, rng))
    if rng.random() < (0.4 if ridden else 0.03):
        surfaces.append(leg_boots(horse, rng))
    return surfaces


def led_by(
    horse: PosedHorse, near: np.ndarray, turned: float, stride: float, rng: np.random.Generator
) -> list[Surface]:
    """A handler on either side of this place on the floor, and the rope to the horse's mouth."""
    left = np.array([-horse.forward[1], horse.forward[0]])
    x, y = near + rng.uniform(-0.55, 0.4) * horse.forward + rng.choice((-1, 1)) * rng.uniform(0.33, 0.6) * left
    place, (figure, hand) = on_floor(x, y, horse.yaw + turned), handler(stride, rng)
    mouth, sag = mouth_corners(horse).mean(0), rng.uniform(0, 0.2)
    return [moved(figure, place), rope(place @ np.append(hand, 1), mouth, sag, pick("1A1614 C8B890 A82424", rng))]


def bystanders(horse: PosedHorse, action: str, eye: np.ndarray, rng: np.random.Generator) -> list[Surface]:
    centre = horse.landmarks.mean(0)[:2]
    away = unit(centre - eye[:2])
    right = np.array([away[1], -away[0]])
    across = np.arctan2(right[1], right[0])
    forward = horse.forward
    clearance = 0.35 + 0.65 * abs(forward @ away)
    surfaces = []
    if action in LED and rng.random() < 0.22:
        turned = rng.normal(0, 2 if action in ("stand", "idle") else 0.2)
        surfaces += led_by(horse, mouth_corners(horse).mean(0)[:2], turned, rng.uniform(-0.2, 0.2), rng)
    if action == "jump" and rng.random() < 0.85:
        # Beneath a horse in flight; ahead of one that rises, behind one that lands.
        rising = (horse.joints[3, 2] - horse.joints[0, 2] + 0.08) / 0.5
        x, y = centre + np.clip(2 * rising, -1, 1) * forward
        surfaces.append(moved(obstacle(rng.uniform(0.3, 0.6), rng), on_floor(x, y, horse.yaw + np.pi / 2)))
    if rng.random() < 0.3:
        in_front = rng.random() < 0.3
        x, y = centre + away * (-clearance - rng.uniform(0.1, 0.5) if in_front else clearance + rng.uniform(0.3, 5))
        surfaces.append(moved(random_fence(rng), on_floor(x, y, across + rng.normal(0, 0.12 if in_front else 0.3))))
    if rng.random() < 0.15:
        other = random_individual(rng)
        angles, pelvis = random_pose(
            other.rest_joints, rng, action if action != "jump" and rng.random() < 0.6 else "stand"
        )
        yaw = horse.yaw + rng.normal(0, 0.25 if rng.random() < 0.6 else 2)
        depth = clearance + 0.6 * abs(np.cos(yaw) * away[0] + np.sin(yaw) * away[1]) + rng.exponential(1.2)
        x, y = centre + depth * away + rng.choice((-1, 1)) * rng.uniform(0.55, 1.2) * (1 + 0.08 * depth) * right
        surface = pose(other, angles, pelvis - torch.tensor([0.4, 0, 0]), Owner.OTHER_HORSE).surface
        surfaces.append(moved(surface, on_floor(x, y, yaw)))
    return surfaces
