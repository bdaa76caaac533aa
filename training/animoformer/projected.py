"""Unlimited examples: the bank's motion, varied and retimed, before a random camera."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core.animoformer.inputs import Track, looking_along
from ...core.animoformer.predict import level_axes
from ...core.body.skeleton import FREEDOMS, LANDMARKS, LEGS, Axis, Freedom
from ...core.motion.estimate import HIGHEST, LOWEST
from .bank import BANK_FPS, BANK_FRAMES
from .corruption import Corruption
from .dice import Dice
from .examples import Examples, Labels, half_mirrored
from .puppet import Puppet

HOOVES = [LANDMARKS.index(f"{end}_hoof.{side}") for end in ("fore", "hind") for side in "LR"]
PLANTED_HEIGHT = 0.032
"""Of a hoof's landmark."""


class Moment(NamedTuple):
    """[windows, frames, ...] of the bank's arrays."""

    angles: Tensor
    pelvis_positions: Tensor
    velocities: Tensor
    contacts: Tensor
    swings: Tensor


def _leeway_degrees(freedom: Freedom) -> tuple[float, float]:
    """How far real horses stray from the generator: at any time, and in a leg's swing."""
    if freedom.joint in ("Mouth", "LEar", "REar") or freedom.name == "Pelvis.yaw":
        return 0, 0
    if freedom.joint.startswith(("Pelvis", "Spine")):
        return 0.7, 0
    if freedom.joint.startswith(("Neck", "Head")):
        return 6, 0
    if freedom.joint.startswith("Tail"):
        return 9, 0
    if freedom.axis != Axis.PITCH:
        return 1.5, 2
    return (2.5, 11) if freedom.joint.endswith(("Leg3", "Leg4", "Toe")) else (2.5, 5)


def _leg_of(freedom: Freedom) -> list[bool]:
    return [freedom.joint.replace("Scapula", "F").startswith(leg) for leg in LEGS]


class Projected(nn.Module):
    leeways: Tensor
    legs: Tensor
    """[4, freedoms] Which belong to each leg."""
    limits: Tensor
    hooves: Tensor

    def __init__(self, bank: dict[str, Tensor], device: torch.device) -> None:
        super().__init__()
        self.bank = {key: values.to(device) for key, values in bank.items()}
        self.puppet, self.corruption = Puppet(), Corruption()
        self.register_buffer("leeways", torch.tensor([_leeway_degrees(freedom) for freedom in FREEDOMS]).T.deg2rad())
        self.register_buffer("legs", torch.tensor([_leg_of(freedom) for freedom in FREEDOMS]).T.float())
        self.register_buffer("limits", torch.stack([LOWEST, HIGHEST]))
        self.register_buffer("hooves", torch.tensor(HOOVES))
        self.to(device)

    @torch.no_grad()
    def draw(self, windows: int, frames: int) -> Examples:
        dice = Dice(windows, frames, self.legs.device)
        times_s, clock_s, rates = _random_timing(dice)
        sequences = torch.randint(len(self.bank["shapes"]), (windows,), device=dice.device)
        shapes = self.bank["shapes"][sequences]
        moment, shapes, offsets = self._varied(self._cut(sequences, clock_s), shapes, clock_s, dice)
        pelvis, yaws = moment.pelvis_positions, moment.angles[..., 0]
        eyes, Rs_world_camera, Rs_solved = _random_camera(pelvis + offsets.mean(2), yaws, clock_s, dice)

        pelvis_in_camera = ((pelvis - eyes)[:, :, None] @ Rs_world_camera)[:, :, 0]
        ups = Rs_world_camera[:, :, 2]
        right = (Rs_world_camera @ level_axes(ups, pelvis_in_camera))[..., 0]
        forward = torch.stack([yaws.cos(), yaws.sin()], dim=2)
        leftward = torch.stack([-yaws.sin(), yaws.cos()], dim=2)
        labels = Labels(
            pose=moment.angles[..., 1:],
            headings=yaws - torch.atan2(right[..., 1], right[..., 0]),
            ups=ups,
            pelvis_in_camera=pelvis_in_camera,
            pelvis_heights=pelvis[..., 2],
            velocities=torch.stack([(moment.velocities * way).sum(2) * rates for way in (forward, leftward)], dim=2),
            contacts=moment.contacts,
            shape=shapes[:, None].expand(-1, frames, -1),
            weights=torch.ones_like(yaws),
            contact_weights=torch.ones_like(moment.contacts),
        )
        seen = self.corruption.perceive(offsets @ Rs_world_camera, pelvis_in_camera, labels.headings, clock_s, dice)
        return half_mirrored(Examples(Track(*seen, Rs_solved, times_s), labels))

    def _cut(self, sequences: Tensor, clock_s: Tensor) -> Moment:
        rows = (clock_s * BANK_FPS).clamp(0, BANK_FRAMES - 1.001)
        before, shares = rows.long(), rows.frac()[..., None]

        def at(values: Tensor) -> Tensor:
            return (
                values[sequences[:, None], before].float().lerp(values[sequences[:, None], before + 1].float(), shares)
            )

        return Moment(*(at(self.bank[name]) for name in Moment._fields))

    def _varied(self, moment: Moment, shapes: Tensor, clock_s: Tensor, dice: Dice) -> tuple[Moment, Tensor, Tensor]:
        """Another horse's way of going, on the same footfalls. Also its shape, and its landmarks from the pelvis."""
        count, (always, in_swing), swings = len(FREEDOMS), self.leeways, moment.swings @ self.legs
        shapes = shapes + 0.25 * dice.normal(shapes.shape[1])[:, 0]
        amount, loose = dice.uniform(0.3, 1.5, 1), always > 0.05
        stances = moment.angles + amount * always * (dice.normal(count) + 0.7 * loose * dice.drift(3 * clock_s, count))
        lifts = (0.2 * (dice.normal(1) + 0.5 * dice.normal(count))).exp() - 1
        folds = amount * swings * (in_swing * dice.drift(5 * clock_s, count) + (in_swing > 0.1) * lifts * moment.angles)

        def hooves_at(angles: Tensor) -> Tensor:
            return (
                self.puppet(angles.clamp(*self.limits), shapes)[:, :, self.hooves] + moment.pelvis_positions[:, :, None]
            )

        # Stand the horse on the floor again, and refuse any swing that would scrape it.
        heights = hooves_at(stances)[..., 2]
        lowest = heights.masked_fill(moment.contacts < 0.5, torch.inf).amin(2, keepdim=True)
        standing = lowest.isfinite()
        hover = torch.where(standing, lowest - PLANTED_HEIGHT, 0).sum(1, keepdim=True) / (standing.sum(1, True) + 1e-3)
        clearances = heights - hover - PLANTED_HEIGHT
        scrapes = (hooves_at(stances + folds)[..., 2] - heights < -0.7 * clearances.clamp(min=0.01)).any(1, True)
        angles = (stances + folds * ((~scrapes).float() @ self.legs)).clamp(*self.limits)
        pelvis = moment.pelvis_positions - functional.pad(hover, (2, 0))
        return moment._replace(angles=angles, pelvis_positions=pelvis), shapes, self.puppet(angles, shapes)


def _random_timing(dice: Dice) -> tuple[Tensor, Tensor, Tensor]:
    """[windows, frames] Each frame's time in the footage and in the bank, and the bank's seconds per footage second."""
    steps_s = torch.where(dice.chance(0.75), dice.log_uniform(1 / 38, 1 / 19), dice.log_uniform(1 / 120, 1 / 6))
    order = torch.arange(dice.frames, device=dice.device)
    times_s = steps_s * (order + dice.chance(0.1) * 0.15 * dice.jitter().clamp(-2, 2))
    rates = dice.log_uniform(0.75, 1.35) / torch.where(dice.chance(0.17), dice.log_uniform(1.3, 9), 1)
    # A converted frame rate repeats some pictures.
    repeats = dice.chance(0.06) & ((order + dice.uniform(0, 6).long()) % dice.uniform(2, 7).long() == 0)
    clock_s = rates * (times_s - repeats * steps_s)
    # Within a stride, too, real horses keep other time than the generator.
    beat, depth = dice.uniform(4, 16), dice.uniform(0, 0.2)
    phases = beat * clock_s + dice.uniform(0, 2 * torch.pi)
    clock_s, rates = clock_s + depth / beat * phases.sin(), rates * (1 + depth * phases.cos())
    clock_s = clock_s - clock_s[:, :1]
    room_s = (BANK_FRAMES - 1) / BANK_FPS - clock_s[:, -1:]
    # A sequence's telling part lies near its middle.
    return times_s, clock_s + room_s * (dice.uniform(0, 0.5) + dice.uniform(0, 0.5)), rates


def _random_camera(centres: Tensor, yaws: Tensor, clock_s: Tensor, dice: Dice) -> tuple[Tensor, Tensor, Tensor]:
    """Its positions, its rotations, and its rotations as the background would show them."""
    elapsed_s = (clock_s - clock_s.mean(1, keepdim=True))[..., None]
    middle = centres.mean(1, keepdim=True)
    pace = (elapsed_s * centres).sum(1, keepdim=True) / (elapsed_s.square().sum(1, keepdim=True) + 1e-6)
    escorting, wandering = dice.chance(0.2, 1) * (1 + 0.2 * dice.normal(1)), dice.chance(0.3, 1) * 0.5 * dice.normal(2)
    travel = elapsed_s * functional.pad(escorting * pace[..., :2] + wandering, (0, 1))
    travel = travel + dice.chance(0.5, 1) * dice.uniform(0, 0.015, 1) * dice.drift(8 * clock_s, 3)

    reach = (centres - middle - travel).norm(dim=2).amax(1, keepdim=True)
    distances = dice.log_uniform(1.7, 25).maximum(reach + 1.6)
    side_on = torch.pi * dice.chance(0.5) + 0.3 * dice.normal()
    azimuths = yaws.mean(1, keepdim=True) - torch.where(dice.chance(0.3), side_on, dice.uniform(0, 2 * torch.pi))
    rises = torch.where(dice.chance(0.15), distances * dice.uniform(0, 1.1) ** 2, dice.uniform(-0.55, 0.6))
    eyes = middle + travel + torch.stack([distances * azimuths.sin(), -distances * azimuths.cos(), rises], dim=2)

    # The inputs hardly depend on where the camera points, so every camera here keeps the horse in view.
    aims = functional.normalize(middle + elapsed_s * pace - eyes, dim=2)
    upright = torch.eye(3, device=dice.device).roll(1, 0) * (1 - 2 * (torch.arange(3, device=dice.device) < 2))
    rolls = dice.normal() * dice.log_uniform(0.01, 0.08)
    aside = dice.uniform(0, 1, 1) * 0.25 * dice.normal(2).clamp(-2, 2) * (4 / distances).clamp(max=1)[..., None]
    shake = dice.log_uniform(0.002, 0.03, 1) / distances[..., None] * dice.drift(10 * clock_s, 2)
    Rs_world_camera = upright @ looking_along((aims[..., None] * upright).sum(2)) @ _turn(aside + shake, rolls)

    # The solve drifts, takes some travel for a pan, or finds no background at all.
    errors = (0.003 * dice.uniform(0, 1, 1) * dice.jitter(2) + 0.03 * elapsed_s * dice.normal(2)) / distances[..., None]
    sideways = (travel[:, :, None] @ Rs_world_camera)[:, :, 0, :2] / distances[..., None]
    errors = errors + dice.chance(0.5, 1) * dice.uniform(0, 0.8, 1) * sideways
    Rs_solved = Rs_world_camera @ _turn(errors, torch.zeros_like(rolls))
    return eyes, Rs_world_camera, torch.where(dice.chance(0.07, 1, 1), upright, Rs_solved)


def _turn(towards: Tensor, rolls: Tensor) -> Tensor:
    """A camera's turn to look at a [windows, frames, 2] point of its picture, and its roll."""
    right, down, forward = looking_along(functional.pad(towards, (0, 1), value=1.0)).unbind(3)
    cos, sin = rolls.cos()[..., None], rolls.sin()[..., None]
    return torch.stack([cos * right + sin * down, cos * down - sin * right, forward], dim=3)
