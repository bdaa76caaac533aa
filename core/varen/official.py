"""The official 4DEquine code's `refined_results.pt`, as a horse in an upright world. Numpy only: Blender imports it."""

from dataclasses import fields, replace
from pathlib import Path

import numpy as np

from ..body.skeleton import JOINT_NAMES, LEGS, PARENTS, PUBLIC_LANDMARKS, Part
from ..result import Horse
from ..settings import Settings
from .entries import Entries
from .files import BETAS, JOINTS, Varen, share_of, sparse_weights
from .pickles import read_tensors

BOXES = "animer_outputs.pt"
REMEDY = "Choose postrefine/refined_results.pt of a finished run of 4DEquine."
OUR_HORSE = Path(__file__).parents[1] / "body" / "horse.npz"
R_WORLD_CAMERA = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
TOES, TAIL = [f"{leg}Toe" for leg in LEGS], [name for name in JOINT_NAMES if name.startswith("Tail")]


def read_official(path: Path, varen: Varen | None) -> tuple[Horse, np.ndarray, np.ndarray]:
    """The horse, its [frames, joints, 3, 3] rotations and its pelvis's [frames, 3] positions, as in a `Motion`.

    Shape and tail scale are the clip's means, and there are no muscles, as in the official renderings.
    """
    results = Entries(path, read_tensors(path, lambda key: key.startswith("refined_")), REMEDY)
    rotations = _rotations(results)
    count = len(rotations)
    betas, tail = results.floats("refined_betas", count, BETAS), results.floats("refined_tail_scale", count, 2)
    if np.abs(tail).max() > 5:
        raise results.refusal("refined_tail_scale is beyond any tail")
    horse = _with_tail(_varen_horse(varen, betas.mean(0)) if varen else _our_horse(), np.exp(tail.mean(0)[[0, 1, 1]]))

    level = _levelling(R_WORLD_CAMERA @ rotations[:, 0]) @ R_WORLD_CAMERA
    rotations[:, 0], positions = level @ rotations[:, 0], _positions(results, count) @ level.T
    floor = np.median(positions[:, 2] + _lowest_sole(horse, rotations))
    return horse, rotations, positions - [*positions[0, :2], floor]


def _rotations(results: Entries) -> np.ndarray:
    """The six numbers are a matrix's first two rows, of any length and not quite at right angles."""
    root = results.floats("refined_global_orient", None, 6)
    rows = (
        np.c_[root, results.floats("refined_pose", len(root), 6 * (JOINTS - 1))].reshape(-1, JOINTS, 2, 3).astype(float)
    )
    third = np.cross(rows[:, :, 0], rows[:, :, 1])
    if not len(root) or not third.any(axis=2).all():
        raise results.refusal("it has no frames, or a rotation that is none")
    rows = np.stack([rows[:, :, 0], np.cross(third, rows[:, :, 0]), third], axis=2)
    return rows / np.linalg.norm(rows, axis=3, keepdims=True)


def _positions(results: Entries, count: int) -> np.ndarray:
    """In the camera's axes. Depth is left out: through the code's 703 mm lens, a 1% error of size is a metre."""
    cameras = results.floats("refined_cam", count, 3)
    across, folder = cameras[:, 1:], results.path.absolute().parent
    if path := next((place / BOXES for place in (folder, folder.parent) if (place / BOXES).exists()), None):
        boxes = Entries(
            path, read_tensors(path, {"box_center", "bbox_size"}.__contains__), "Move it away, or run again."
        )
        centres, spans = boxes.floats("box_center", count, 2), boxes.floats("bbox_size", count) * cameras[:, 0]
        if spans.min() <= 0:
            raise boxes.refusal(f"a box, or its scale in {results.path.name}, has no size")
        across = across + 2 * (centres - centres.mean(0)) / spans[:, None]
    return np.pad(across, ((0, 0), (0, 1)))


def _levelling(Rs_world_pelvis: np.ndarray) -> np.ndarray:
    """Undoes the camera's tilt, taken to be the horse's usual lean towards it."""
    tilt = np.median(np.arctan2(Rs_world_pelvis[:, 1, 2], Rs_world_pelvis[:, 2, 2]))
    return np.array([[1, 0, 0], [0, np.cos(tilt), -np.sin(tilt)], [0, np.sin(tilt), np.cos(tilt)]])


def _lowest_sole(horse: Horse, rotations: np.ndarray) -> np.ndarray:
    """[frames] Its height over the pelvis."""
    soles = []
    for toe in TOES:
        joint = JOINT_NAMES.index(toe)
        point = np.tile([0, 0, -horse.joints[joint, 2]], (len(rotations), 1))
        while joint >= 0:
            point = (
                np.einsum("fab,fb->fa", rotations[:, joint], point)
                + horse.joints[joint]
                - horse.joints[max(PARENTS[joint], 0)]
            )
            joint = PARENTS[joint]
        soles.append(point[:, 2])
    return np.min(soles, axis=0)


def _with_tail(horse: Horse, scales: np.ndarray) -> Horse:
    """The code scales each tail bone along the resting axes. At rest, that is one scaling about the first."""
    in_tail, root = np.isin(JOINT_NAMES, TAIL), horse.joints[JOINT_NAMES.index(TAIL[0])]
    shares = (horse.skin_weights * in_tail[horse.skin_joints]).sum(1, keepdims=True)
    return replace(
        horse,
        vertices=horse.vertices + shares * (scales - 1) * (horse.vertices - root),
        joints=horse.joints + in_tail[:, None] * (scales - 1) * (horse.joints - root),
    )


def _varen_horse(varen: Varen, betas: np.ndarray) -> Horse:
    """Bare: UVs, landmarks and hair come from a registration, which needs the worker's libraries."""
    vertices, hooves = varen.vertices_of(betas), share_of(varen.weights, *TOES) > 0.5
    lift = np.array([0, 0, -vertices[hooves, 2].min()])
    part = np.select([hooves, share_of(varen.weights, *TAIL) > 0.5], [Part.HOOF, Part.TAIL], Part.SKIN)
    return Horse(
        vertices + lift,
        varen.faces,
        np.zeros((len(varen.faces), 3, 2)),
        part,
        *sparse_weights(varen.weights),
        joints=varen.joint_regressor @ vertices + lift,
        joint_names=np.array(JOINT_NAMES),
        parents=np.array(PARENTS),
        landmark_names=np.array([], str),
        landmark_vertices=np.zeros((0, 8), int),
    )


def _our_horse() -> Horse:
    with np.load(OUR_HORSE) as body:
        arrays = {field.name: body[field.name] for field in fields(Horse) if field.name in body}
        arrays |= {name: arrays[name][: len(PUBLIC_LANDMARKS)] for name in ("landmark_names", "landmark_vertices")}
        arrays |= {
            "vertices": body["template"] * Settings.withers_height,
            "joints": body["joints"] * Settings.withers_height,
        }
    return Horse(**arrays, joint_names=np.array(JOINT_NAMES), parents=np.array(PARENTS))
