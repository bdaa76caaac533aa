"""A mixture of Gaussians over generated poses, widened to admit what real horses do and the generator does not."""

import numpy as np
from scipy.cluster.vq import kmeans2

from ...core.body.model import load_body
from ...core.body.skeleton import FREEDOMS, Axis, Freedom
from ..synthetic.actions import random_pose

POSES, KINDS = 5000, 20


def _slack_degrees(freedom: Freedom) -> float:
    if freedom.joint.startswith(("Mouth", "LEar", "REar")):
        return 1.5
    if freedom.joint.startswith("Spine"):
        return 1.5
    if freedom.joint.startswith("Tail"):
        return 9
    if freedom.joint.startswith(("Neck", "Head")):
        return 5
    return 5 if freedom.axis == Axis.PITCH else 2


def pose_prior(seed: int) -> dict[str, np.ndarray]:
    rng, freedoms = np.random.default_rng(seed), FREEDOMS[1:]
    poses = np.stack([random_pose(load_body().joints, rng)[0][1:].double().numpy() for _ in range(POSES)])
    # No landmark tells how ears and jaw are held, so they stay near rest.
    poses[:, [freedom.joint in ("Mouth", "LEar", "REar") for freedom in freedoms]] = 0
    slack = np.diag(np.radians([_slack_degrees(freedom) for freedom in freedoms]) ** 2)
    emphasis = np.array([0.2 if freedom.joint.startswith("Tail") else 1.0 for freedom in freedoms])
    _, kinds = kmeans2(poses * emphasis, KINDS, iter=25, minit="++", rng=rng)
    overall = np.cov(poses.T)
    groups = [poses, *(poses[kinds == kind] for kind in range(KINDS))]
    covariances = np.stack([np.cov(group.T) + 0.1 * overall + slack for group in groups])
    shares = np.array([0.05, *(len(group) / POSES for group in groups[1:])])
    return {
        "pose_means": np.stack([group.mean(0) for group in groups]),
        "pose_precisions": np.linalg.inv(covariances),
        "pose_costs": np.linalg.slogdet(covariances)[1] / 2 - np.log(shares),
    }
