"""Take the way over the floor out of a clip, and put it back."""

from dataclasses import replace

import numpy as np

from ..reach import rotations_of
from ..rig import ROOT
from ..smoothing import locally_fitted
from .clip import Clip
from .skeleton import Skeleton

SMOOTHING_S = 0.5
"""What is quicker than this is the surge and sway of a stride, which stay in the body."""
UP = np.array([0.0, 0.0, 1.0])


def in_place(clip: Clip) -> Clip:
    """As on a treadmill: the horse stays where it rests and faces one way, however it turned."""
    if clip.travel is not None:
        return clip
    poses, skeleton = clip.poses, clip.skeleton
    centres, headings = trunk_of(skeleton, poses)
    rest_centre, rest_heading = trunk_of(skeleton, skeleton.rests)
    way = _smoothed(np.c_[centres[:, :2], np.unwrap(headings - rest_heading)], clip)
    way[:, :2] -= (placements(way)[:, :3, :3] @ rest_centre)[:, :2]
    poses = np.linalg.inv(placements(way))[:, None] @ poses
    poses[:, skeleton.index(ROOT)] = skeleton.rests[skeleton.index(ROOT)]
    return replace(clip.posed(poses), travel=way)


def travelling(clip: Clip) -> Clip:
    """As in a solve, the root carries the travel and the pelvis the heading."""
    if clip.travel is None:
        return clip
    poses, root, pelvis = clip.poses, clip.skeleton.index(ROOT), clip.skeleton.index("Pelvis")
    Ts, rest_pelvis = placements(clip.travel), clip.skeleton.rests[pelvis, :, 3]
    moved = Ts[:, None] @ poses
    moved[:, root] = poses[:, root]
    moved[:, root, :, 3] += Ts @ rest_pelvis - rest_pelvis
    return replace(clip.posed(moved), travel=None)


def trunk_of(skeleton: Skeleton, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its centre, and its heading. That is taken from the hips' and shoulders' line, which stays level in a rear."""
    heads = poses[..., :3, 3][..., [skeleton.index(name) for name in ("LBLeg1", "LScapula", "RBLeg1", "RScapula")], :]
    left = heads[..., :2, :].sum(-2) - heads[..., 2:, :].sum(-2)
    return heads.mean(-2), np.arctan2(-left[..., 0], left[..., 1])


def placements(travel: np.ndarray) -> np.ndarray:
    """[rows, 3] -> [rows, 4, 4]"""
    Ts = np.tile(np.eye(4), (len(travel), 1, 1))
    Ts[:, :3, :3], Ts[:, :2, 3] = rotations_of(travel[:, 2:] * UP), travel[:, :2]
    return Ts


def _smoothed(way: np.ndarray, clip: Clip) -> np.ndarray:
    """By local parabolas, which cut no corners. What is left of the way ends where it began."""
    times_s = clip.times_s
    if len(way) < 3:
        return way
    along = times_s[:, None] / times_s[-1]
    if clip.is_loop:
        rest = way - along * (way[-1] - way[0])
        return way - rest + rest[:-1].mean(0)
    smooth = locally_fitted(way, times_s, SMOOTHING_S, degree=2)
    rest = way - smooth
    return smooth + (along - 0.5) * (rest[-1] - rest[0])
