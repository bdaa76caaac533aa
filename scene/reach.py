"""Bend a leg until its end is at a goal, in all frames at once. Blender's IK takes a scene update for each frame."""

import numpy as np

STEPS, LONGEST_STEP, DAMPING, NEAR_ENOUGH = 30, 0.1, 0.02, 1e-6
"""The last three are in lengths of the leg."""


def reach(joints: np.ndarray, hinges: np.ndarray, goals: np.ndarray, ease: np.ndarray | None = None) -> np.ndarray:
    """[frames, bones, 3, 3] How each bone turns in the world, by as little as brings the leg's end to its goal.

    `joints` [frames, bones + 1, 3] run from the top, which stays where it is and turns freely. The others turn only
    about `hinges` [frames, 3]. `ease` [bones] is how readily each joint gives.
    """
    length = np.linalg.norm(np.diff(joints, axis=1), axis=2).sum(1).mean()
    bones, count = np.diff(joints, axis=1) / length, joints.shape[1] - 1
    goals, turns = (goals - joints[:, 0]) / length, np.tile(np.eye(3), (len(joints), count, 1, 1))
    ease = np.ones(count) if ease is None else ease
    owners = np.r_[0, 0, np.arange(count)]
    for _ in range(STEPS):
        levers = (turns @ bones[..., None])[:, ::-1, :, 0].cumsum(1)[:, ::-1]
        misses = goals - levers[:, 0]
        if np.abs(misses).max() < NEAR_ENOUGH:
            break
        misses *= LONGEST_STEP / np.linalg.norm(misses, axis=1, keepdims=True).clip(LONGEST_STEP)
        hinge = (turns[:, 0] @ hinges[..., None]).swapaxes(1, 2)
        axes = np.concatenate([np.broadcast_to(np.eye(3), (len(joints), 3, 3)), hinge.repeat(count - 1, 1)], 1)
        slopes = np.cross(axes, levers[:, owners])
        eased = slopes * ease[owners, None]
        angles = eased @ np.linalg.solve(eased.swapaxes(1, 2) @ slopes + DAMPING**2 * np.eye(3), misses[..., None])
        bends = np.pad(angles[:, 3:], ((0, 0), (1, 0), (0, 0))).cumsum(1)
        turns = rotations_of(angles[:, None, :3, 0]) @ rotations_of(bends * hinge) @ turns
    return turns


def rotations_of(vectors: np.ndarray) -> np.ndarray:
    """[..., 3] rotation vectors -> [..., 3, 3]"""
    angles = np.linalg.norm(vectors, axis=-1)[..., None, None] / np.pi
    cross = np.cross(np.eye(3), vectors[..., None, :])
    return np.eye(3) + np.sinc(angles) * cross + np.sinc(angles / 2) ** 2 / 2 * cross @ cross
