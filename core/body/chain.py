"""The walk down the skeleton, for tensors and numpy's arrays alike: torch takes longer to import than a gait report."""

from typing import TYPE_CHECKING, TypeVar

import numpy as np

from .skeleton import PARENTS

if TYPE_CHECKING:
    from torch import Tensor

Array = TypeVar("Array", np.ndarray, "Tensor")


def chained(rest_joints: Array, Rs_parent_joint: Array, pelvis_positions: Array) -> tuple[list[Array], list[Array]]:
    """Each joint's [frames, 3] positions and [frames, 3, 3] rotations in the world."""
    rotations, positions = [Rs_parent_joint[:, 0]], [pelvis_positions]
    for joint, parent in enumerate(PARENTS[1:], start=1):
        bones = rotations[parent] @ (rest_joints[joint] - rest_joints[parent])
        positions.append(positions[parent] + bones)  # pyright: ignore[reportArgumentType]
        rotations.append(rotations[parent] @ Rs_parent_joint[:, joint])
    return positions, rotations
