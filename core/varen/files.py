"""A folder of VAREN's files, in either published layout, as checked arrays."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..body.skeleton import JOINT_NAMES, PARENTS
from ..errors import HoofprintError
from .entries import Entries
from .pickles import read_pickle, read_tensors, reading

CHECKPOINTS = {"VAREN.pkl": "varen.pth", "varen_smal_real_horse.pkl": "pred_net_100.pth"}
"""The model and its muscles: the current download, then the original one."""
LABELS, SEGMENTS = "varen_muscle_vertex_labels.npy", "varen_smal_real_horse_seg_data.pkl"
HEAD_LIST = "base_of_the_head_points.py"
REMEDY = "Download VAREN's files again."

JOINTS, BETAS, MUSCLE_BETAS = len(JOINT_NAMES), 39, 2
MUSCLE_FEATURES, POSE_FEATURES = 4 * (JOINTS - 1) + MUSCLE_BETAS, 9 * (JOINTS - 1)
MUSCLED_PARTS = [name for name in JOINT_NAMES[:30] if not name.endswith(("Leg4", "Toe"))]
PART_KEYS = ("parts", "part2vertices", "part2bodyPoints")
MODEL_KEYS = ("v_template", "f", "shapedirs", "posedirs", "J_regressor", "weights", "kintree_table", "muscle_labels")


@dataclass(frozen=True, eq=False)
class Varen:
    """In its own rest pose and origin, in metres."""

    template: np.ndarray
    """[vertices, 3]"""
    faces: np.ndarray
    shape_vertices: np.ndarray
    """[betas, vertices, 3]"""
    joint_regressor: np.ndarray
    """[joints, vertices]"""
    weights: np.ndarray
    """[vertices, joints]"""
    offsets: np.ndarray
    """[features, vertices, 3] What each feature of the pose adds before skinning."""
    has_muscles: bool
    """If so, the features are the joints' quaternions and two betas. If not, their matrices less the identity."""
    notices: tuple[str, ...]
    """What the user should know of these files."""

    def vertices_of(self, betas: np.ndarray) -> np.ndarray:
        return self.template + np.tensordot(betas, self.shape_vertices, 1)


def load_varen(folder: Path) -> Varen:
    """Raises a `HoofprintError` that names the file at fault. A folder is read again only if its files change."""
    model = next((folder / name for name in CHECKPOINTS if (folder / name).is_file()), None)
    if not model:
        raise HoofprintError(
            f"{folder} holds neither {' nor '.join(CHECKPOINTS)}. Give the folder into which you unpacked VAREN."
        )
    paths = (folder / name for name in (model.name, CHECKPOINTS[model.name], LABELS, SEGMENTS, HEAD_LIST))
    return _load(
        model.absolute(), tuple(path.exists() and (path.stat().st_mtime_ns, path.stat().st_size) for path in paths)
    )


def share_of(weights: np.ndarray, *joints: str) -> np.ndarray:
    """[vertices] How much of each follows these joints."""
    return weights @ np.isin(JOINT_NAMES, joints)


def sparse_weights(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[vertices, joints] -> joints and weights [vertices, n], where n is the most that any vertex has."""
    joints = np.argsort(-weights, axis=1, kind="stable")[:, : (weights > 0).sum(1).max()]
    return joints, np.take_along_axis(weights, joints, 1)


@lru_cache(maxsize=1)
def _load(path: Path, stamps: tuple[object, ...]) -> Varen:
    model = Entries(path, read_pickle(path, MODEL_KEYS + PART_KEYS), REMEDY)
    template = model.floats("v_template", None, 3)
    count = len(template)
    faces, weights = model.indices("f", count, None, 3), model.floats("weights", count, JOINTS)
    shape_vertices = model.floats("shapedirs", count, 3, None)[..., :BETAS].transpose(2, 0, 1).copy()
    regressor = model.floats("J_regressor", JOINTS, count)
    if model.floats("kintree_table", 2, JOINTS)[0, 1:].tolist() != list(PARENTS[1:]):
        raise model.refusal("kintree_table is not VAREN's tree of joints")
    if len(shape_vertices) < BETAS:
        raise model.refusal(f"shapedirs has {len(shape_vertices)} directions, not {BETAS} or more")
    if not len(faces):
        raise model.refusal("f has no triangles")
    if weights.min() < -0.01 or np.abs(weights.sum(1) - 1).max() > 0.02:
        raise model.refusal("weights should be positive, and add up to 1 at each vertex")
    if not _stands(regressor @ template):
        raise model.refusal("its joints are not those of a horse that stands along +X with Z up")
    weights = weights.clip(0) / weights.clip(0).sum(1, keepdims=True)

    checkpoint = path.with_name(CHECKPOINTS[path.name])
    if has_muscles := checkpoint.exists():
        offsets, notices = _muscles(checkpoint, model, count)
    else:
        offsets = model.floats("posedirs", count, 3, POSE_FEATURES).transpose(2, 0, 1).copy()
        notices = (f"{checkpoint} is missing, so the body has no muscles.",)
    return Varen(template, faces, shape_vertices, regressor, weights, offsets, has_muscles, notices)


def _stands(joints: np.ndarray) -> bool:
    left, right, hip, toe = (joints[JOINT_NAMES.index(name)] for name in ("LFLeg1", "RFLeg1", "LBLeg1", "LFToe"))
    ways = np.stack([left - hip, left - right, left - toe])
    return bool((ways.diagonal() > np.abs(ways).sum(1) / 2).all())


def _muscles(path: Path, model: Entries, count: int) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each muscle is linear in the features, so together they are one array."""
    tensors = read_tensors(path, lambda key: key.removeprefix("smal.").startswith(("Bm.", "betas_muscle_predictor.")))
    checkpoint = Entries(path, {key.removeprefix("smal."): value for key, value in tensors.items()}, REMEDY)
    gains = checkpoint.floats("betas_muscle_predictor.A", None, MUSCLE_FEATURES)
    gains = gains * checkpoint.floats("betas_muscle_predictor.muscledef.weight", *gains.shape)
    labels = (model if "muscle_labels" in model.values else _labels(model)).indices("muscle_labels", len(gains), count)
    muscled = _muscled_vertices(model, count)

    offsets, skipped = np.zeros((MUSCLE_FEATURES, count, 3), np.float32), []
    for muscle, gain in enumerate(gains):
        # The rows were trained in the order in which CPython runs through this very intersection. Never sort it.
        vertices = list(muscled & set(np.flatnonzero(labels == muscle).tolist()))
        key = f"Bm.{muscle}.0.weight"
        rows = checkpoint.floats(key, None, MUSCLE_FEATURES) if key in checkpoint.values else gains[:0]
        if len(rows) == 3 * len(vertices):
            offsets[:, vertices] = (rows * gain).T.reshape(MUSCLE_FEATURES, -1, 3)
        else:
            skipped.append(str(muscle))
    if len(skipped) > len(gains) / 2:
        raise checkpoint.refusal(f"its muscles are not those of {model.path.name}")
    notice = (
        f"{path}: muscles {', '.join(skipped)} do not match their vertices, and are left out. "
        f"For those of the head, put {HEAD_LIST} from VAREN's code beside it."
    )
    return offsets, (notice,) if skipped else ()


def _labels(model: Entries) -> Entries:
    path = _companion(model, LABELS)
    with reading(path):
        return Entries(path, {"muscle_labels": np.load(path, allow_pickle=False)}, REMEDY)


def _muscled_vertices(model: Entries, count: int) -> set[int]:
    source = model
    if not model.values.keys() & {"part2vertices", "part2bodyPoints"}:
        path = _companion(model, SEGMENTS)
        source = Entries(path, read_pickle(path, PART_KEYS), REMEDY)
    with reading(source.path):
        values = source.values
        by_name = values.get("part2vertices") or {n: values["part2bodyPoints"][i] for n, i in values["parts"].items()}
        parts = dict.fromkeys(MUSCLED_PARTS, Entries(source.path, dict(by_name), REMEDY))
    if (path := model.path.with_name(HEAD_LIST)).exists():
        with reading(path):  # as text: it is never imported
            (numbers,) = re.findall(r"^points\s*=\s*\[([\d\s,]*)\]", path.read_text(encoding="utf-8"), re.MULTILINE)
            parts["Head"] = Entries(path, {"Head": [int(n) for n in numbers.replace(",", " ").split()]}, REMEDY)
    return {vertex for name, entries in parts.items() for vertex in entries.indices(name, count, None).tolist()}


def _companion(model: Entries, name: str) -> Path:
    if not (path := model.path.with_name(name)).exists():
        raise HoofprintError(
            f"{path} is missing, and the muscles of {model.path.name} need it. Copy it from VAREN's source code."
        )
    return path
