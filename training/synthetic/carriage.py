"""How the horse carries its neck, head, ears and tail."""

import numpy as np

from .noise import ramp, wander
from .plan import Plan, Varying

NECK = ("Neck", "Neck1", "Neck2")
RESTING_FACE_DEGREES = 40
"""From the vertical."""


def carry_head(
    plan: Plan, lowering: Varying, nod: Varying, face: Varying, turn: Varying, rng: np.random.Generator
) -> None:
    """Degrees: lower the neck and nod it, hold the face so far ahead of the vertical, and look about by `turn`."""
    times = plan.times_s
    arch = rng.normal(2, 7) + 0.25 * np.clip(RESTING_FACE_DEGREES - face - lowering, 0, 40)
    restless = 1.5 + min(rng.exponential(3), 10)
    toss = rng.normal(0, 9) * ramp(wander(times, 0.12, rng), 1.2, 2) * wander(times, 1.1, rng)
    lowered = lowering + nod + restless * wander(times, 0.17, rng) + 0.5 * toss
    for joint, share, arching in zip(NECK, (0.78, 0.27, 0.05), (-0.7, 0.5, 1.0), strict=True):
        plan.add(f"{joint}.pitch", share * lowered + arching * arch)
    neck_pitch = sum(plan[f"{joint}.pitch"] for joint in ("Pelvis", "Spine", *NECK))
    plan.add(
        "Head.pitch", RESTING_FACE_DEGREES - face - neck_pitch + 0.4 * nod + toss + restless * wander(times, 0.25, rng)
    )

    looking = turn * (0.9 * rng.normal() + 0.45 * wander(times, 0.12, rng)) + 5 * plan["Spine1.yaw"]
    for joint, share in zip((*NECK, "Head"), rng.dirichlet((6, 7, 7, 4)), strict=True):
        plan.add(f"{joint}.yaw", share * looking)
    plan.add("Head.roll", 0.1 * looking * rng.normal() + 3 * wander(times, 0.15, rng))
    plan.add("Mouth.pitch", rng.normal(-3, 3) + 2 * wander(times, 0.8, rng))
    back = rng.choice((0.0, 0.5, 1.0), p=(0.6, 0.28, 0.12))
    for ear, side in (("LEar", 1), ("REar", -1)):
        swivel = (back + 0.2 * wander(times, 0.3, rng)).clip(-0.15, 1.1)
        plan.add(f"{ear}.yaw", side * 75 * swivel)
        plan.add(f"{ear}.pitch", rng.normal(5, 7) - 40 * swivel**2)


def muzzle_height(plan: Plan, neck_pitch: np.ndarray) -> np.ndarray:
    """[frames, candidates] The muzzle's height if each of these degrees were added at the neck's base."""
    joints = ("Pelvis", "Spine", "Spine1", "Spine2", *NECK, "Head")
    points = [plan.joint(joint) for joint in joints]
    head_scale = np.linalg.norm(plan.joint("Mouth") - plan.joint("Head")) / 0.057
    points.append(points[-1] + np.clip(head_scale, 0.95, 1.2) * np.array([0.265, 0, -0.225]))
    height, pitch = plan.pelvis_positions[:, 2:], np.zeros((1, len(neck_pitch)))
    for joint, (ahead, _, above) in zip(joints, np.diff(points, axis=0), strict=True):
        pitch = pitch + np.radians(plan[f"{joint}.pitch"][:, None] + (neck_pitch if joint == "Neck" else 0))
        height = height + above * np.cos(pitch) - ahead * np.sin(pitch)
    return height


def keep_muzzle_up(plan: Plan) -> None:
    """Raise the neck until the muzzle clears the floor."""
    raises = np.linspace(0, -45, 10)
    heights = np.maximum.accumulate(muzzle_height(plan, raises), axis=1)
    plan.add("Neck.pitch", np.array([np.interp(0.035, row, raises) for row in heights]))


def carry_tail(plan: Plan, speed: Varying, beats: Varying, rng: np.random.Generator) -> None:
    """The dock is held; the rest hangs under gravity, streams with speed, flutters to the beats and swishes."""
    times = plan.times_s
    flagged = rng.uniform(15, 40) if rng.random() < 0.12 else 0
    lift = -2 + 6 * np.minimum(speed, 4) + rng.normal() * (5 + 3 * np.minimum(speed, 3)) + flagged
    lift = np.clip(lift, -8, 55)
    stream = np.minimum(speed, 5) ** 1.4 * rng.uniform(1, 11) + rng.uniform(-4, 3)
    # Gravity would swing the tail forward between the legs, but it rests on the buttocks.
    hanging = np.maximum(stream - plan["Pelvis.pitch"], -4)
    swish = rng.exponential(5) + 30 * ramp(wander(times, 0.15, rng), 0.9, 1.8)
    swish_hertz, phase = rng.uniform(0.6, 1.1), rng.uniform(0, 2 * np.pi)
    flutter = np.minimum(speed, 4) * rng.uniform(0.6, 3.4)
    plan.add("Tail1.pitch", lift + 0.6 * flutter * np.sin(2 * np.pi * beats + phase))
    plan.add("Tail1.yaw", rng.normal(0, 5) - 0.5 * swish * np.sin(2 * np.pi * swish_hertz * times + phase))
    for link in range(1, 5):
        wave = np.sin(2 * np.pi * beats + phase - 0.8 * link)
        plan.add(f"Tail{link + 1}.pitch", (hanging - lift) / 4 + flutter * wave)
        sway = 0.5 * swish * np.sin(2 * np.pi * swish_hertz * times + phase - 0.6 * link)
        plan.add(f"Tail{link + 1}.roll", sway - plan["Pelvis.roll"].clip(-25, 25) / 4)
