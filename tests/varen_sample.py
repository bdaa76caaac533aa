"""Store a result on the made-up VAREN, and a run of the official code, for Blender's tests, which have no torch.

python varen_sample.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from varen_files import forward, made_up_model, wild_motion, write_current

from hoofprint.core.body.model import posed_vertices
from hoofprint.core.varen import load_varen
from hoofprint.core.varen.body import body_of
from hoofprint.core.varen.muscles import add_muscles

FRAMES, TILT_DEGREES, TAIL_SCALE, METRES_A_FRAME = 12, 9, (0.3, -0.2), 0.25


def write_muscled(folder):
    varen = load_varen(write_current(folder))
    shape = torch.linspace(-1, 1, len(body_of(varen).standing.shape_names))
    horse = body_of(varen).standing.horse(shape, 1.5)
    horse, motion = add_muscles(varen, shape, horse, wild_motion(horse, FRAMES))
    for name, record in (("horse", horse), ("motion", motion)):
        np.savez(folder / f"{name}.npz", **{key: value for key, value in vars(record).items() if value is not None})
    np.save(folder / "muscled.npy", posed_vertices(horse, motion, slice(None)))


def write_official(folder):
    """A horse that crosses the picture to the right while it turns, seen by a camera that looks down."""
    random = np.random.default_rng(0)
    rotations = Rotation.from_rotvec(random.normal(0, 0.06, (FRAMES * 38, 3))).as_matrix().reshape(FRAMES, 38, 3, 3)
    rotations[:, 0] = Rotation.from_euler("z", np.linspace(0, 1, FRAMES)[:, None]).as_matrix()
    betas, tail = random.normal(0, 0.5, (FRAMES, 39)), TAIL_SCALE + np.linspace(-0.1, 0.1, FRAMES)[:, None]
    upright = [forward(made_up_model(), betas.mean(0), turns, None, tail_scale=TAIL_SCALE) for turns in rotations]
    np.save(folder / "upright.npy", [vertices - joints[0] for vertices, joints in upright])

    rotations[:, 0] = Rotation.from_euler("x", 90 + TILT_DEGREES, degrees=True).as_matrix() @ rotations[:, 0]
    first, second = rotations[:, :, 0], rotations[:, :, 1]
    six = np.concatenate([1.7 * first, 0.6 * second + 0.3 * first], axis=2)
    pixels_a_metre, sides, wobble = 200, random.uniform(480, 560, FRAMES), random.normal(0, 0.05, (FRAMES, 2))
    centres = [300, 400] + pixels_a_metre * (np.outer(METRES_A_FRAME * np.arange(FRAMES), [1, 0]) - wobble)
    scales = 2 * pixels_a_metre / sides
    refined = {
        "refined_global_orient": six[:, 0],
        "refined_pose": six[:, 1:].reshape(FRAMES, 222),
        "refined_betas": betas,
        "refined_cam": np.c_[scales, wobble],
        "refined_cam_t": np.c_[wobble, 10000 / (256 * scales)],
        "refined_tail_scale": tail,
        "silhouettes": np.zeros((FRAMES, 256, 256)),
    }
    (folder / "postrefine").mkdir(exist_ok=True)
    for name, entries in {
        "postrefine/refined_results.pt": refined,
        "animer_outputs.pt": {"box_center": centres, "bbox_size": sides, "trans": np.ones((FRAMES, 2, 3))},
        "postrefine/short.pt": refined | {"refined_pose": refined["refined_pose"][1:]},
        "postrefine/zero.pt": refined | {"refined_global_orient": 0 * six[:, 0]},
    }.items():
        torch.save({key: torch.tensor(value).float() for key, value in entries.items()}, folder / name)


if __name__ == "__main__":
    write_muscled(Path(sys.argv[1]))
    write_official(Path(sys.argv[1]))
