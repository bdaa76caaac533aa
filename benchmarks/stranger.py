"""Reconstruct a horse that our generator did not make: Mesh2Motion's, filmed from 8 azimuths at three gaits.

`legs` is the mean 3D error of 20 joints after one similarity alignment per frame, as % of the withers height. They are
matched by anatomy, on both sides: shoulder, elbow, carpus, fore fetlock and fore coffin joint are the heads of
front_humerus and front_leg_upper, _lower, _ankle and _foot; hip, stifle, hock, hind fetlock and hind coffin joint are
those of back_leg_upper, _lower, _ankle, _foot and _toe.

The two rigs place these joints differently inside the body. `at_rest` is the same error between the solved horse's
resting skeleton and the stranger's. It is near what a perfect pose would leave, but no strict bound, as
the two do not stand alike. `free_legs` leaves out the shoulders and hips, which no outline shows.
"""

import subprocess
import sys
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import roma
import torch
import tyro

from ..core.body.kinematics import pose_skeleton
from ..core.body.model import load_body
from ..core.body.skeleton import JOINT_NAMES
from ..core.result import Result
from ..core.settings import Settings
from .measures import Figures, aligned_errors, print_table
from .runs import Reuse, frames_of, in_parallel, reconstructed
from .stranger_rig import AZIMUTHS, BONES, CLIPS, truth_file, video_file

_JOINTS = [JOINT_NAMES.index(name) for name in BONES]
_FREE = np.array([not name.endswith("Leg1") for name in BONES])


def error(
    joints: np.ndarray, true_joints: np.ndarray, withers_height: float, which: np.ndarray | slice = slice(None)
) -> float:
    """From all of our joints and the stranger's of `BONES`."""
    return 100 * float(aligned_errors(joints[_JOINTS][which], true_joints[which]).mean()) / withers_height


def score(truth: dict[str, np.ndarray], result: Result | None) -> Figures:
    if not result:
        return {"solved": [0.0]}
    horse, motion, height = result.horse, result.motion, float(truth["withers_height"])
    rotations = roma.unitquat_to_rotmat(roma.quat_wxyz_to_xyzw(torch.tensor(motion.quats_parent_joint)))
    joints = pose_skeleton(torch.tensor(horse.joints), rotations, torch.tensor(motion.pelvis_positions)).joints.numpy()
    pairs = list(zip(joints, truth["joints"][frames_of(result)], strict=True))
    return {
        "legs": [error(found, true, height) for found, true in pairs],
        "at_rest": [error(horse.joints, truth["rest_joints"], height)],
        "free_legs": [error(found, true, height, _FREE) for found, true in pairs],
        "free_at_rest": [error(horse.joints, truth["rest_joints"], height, _FREE)],
        "solved": [100 * len(joints) / len(truth["joints"])],
    }


def run(folder: Path, device: str | None, reuse: Reuse, take: tuple[str, int]) -> Figures:
    truth = dict(np.load(truth_file(folder, *take)))
    settings = Settings(withers_height=float(truth["withers_height"]), avatar=False, device=device)
    return score(truth, reconstructed(video_file(folder, *take), settings, reuse))


def main(glb: Path, out: Path, /, device: str | None = None, workers: int = 1, reuse: Reuse = "nothing") -> None:
    """Print the error for each gait, for each azimuth and for all.

    Args:
        glb: mesh2motion-horse.glb. It and bpy are needed only while OUT lacks a video.
        out: Keeps the videos, their truth and the results.
        device: A torch device.
        workers: Clips that run at once.
        reuse: What to take from the results in OUT. With "evidence", only the camera and the motion are solved.
    """
    out.mkdir(parents=True, exist_ok=True)
    takes = list(product(CLIPS, AZIMUTHS))
    if not all(truth_file(out, *take).exists() for take in takes):
        subprocess.run(
            [sys.executable, "-m", f"{__package__}.stranger_film", glb, out], check=True, stdout=subprocess.DEVNULL
        )
    scored = dict(zip(takes, in_parallel(partial(run, out, device, reuse), takes, workers), strict=True))
    groups = {str(key): [figures for take, figures in scored.items() if key in take] for key in (*CLIPS, *AZIMUTHS)}
    print_table(groups | {"all": list(scored.values())}, ("legs", "at_rest", "free_legs", "free_at_rest", "solved"))
    truth = np.load(truth_file(out, *takes[0]))
    at_rest = error(load_body().joints.numpy(), truth["rest_joints"], float(truth["withers_height"]))
    print(f"\nOur mean horse at rest: {at_rest:.2f}")


if __name__ == "__main__":
    tyro.cli(main)
