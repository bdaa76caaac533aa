"""Makes files in VAREN's layouts from our own horse, and poses them in the plainest way.

Nothing that the two bodies could differ in is left the same: see `made_up_model`.
"""

import pickle
import sys
from collections import OrderedDict
from functools import cache
from types import ModuleType, SimpleNamespace
from unittest.mock import patch

import numpy as np
import torch
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from hoofprint.core.body.kinematics import dense_weights
from hoofprint.core.body.model import load_body, motion_of
from hoofprint.core.body.skeleton import FREEDOMS, JOINT_NAMES, PARENTS, Part

HEIGHT_M, MUSCLES = 1.52, 76
EMPTY_MUSCLES = (14, 15, 25, 28, 42, 43, 61, 62, 67)
MUSCLED_JOINTS = (*range(9), 11, 12, 13, 16, 17, 18, 21, 22, 23, 26, 27, 28, 29)
REST_PITCHES = {"Neck": -14, "Head": 18, "Tail1": 35, "LBLeg2": -12, "RBLeg2": -12, "LBLeg3": 14, "RBLeg3": 14}
TAIL_STRETCH = 0.3


def skinned(vertices, joints, weights, rotations, tail_scale=(0, 0)):
    """Steps 4 and 5 of the forward pass, one joint at a time, with the official code's tail scale."""
    scales = [np.diag(np.exp(np.take(tail_scale, [0, 1, 1]) * name.startswith("Tail"))) for name in JOINT_NAMES]
    chain, posed = [], np.zeros(vertices.shape)
    for joint, parent in enumerate(PARENTS):
        step = np.eye(4)
        step[:3, :3], step[:3, 3] = rotations[joint], joints[joint]
        if parent >= 0:
            step[:3, :3] = np.linalg.inv(scales[parent]) @ rotations[joint] @ scales[joint]
            step[:3, 3] -= joints[parent]
            step = chain[parent] @ step
        chain.append(step)
        posed += weights[:, joint, None] * ((vertices - joints[joint]) @ step[:3, :3].T + step[:3, 3])
    return posed, np.array(chain)[:, :3, 3]


def forward(model, betas, rotations, offsets="muscles", without=(), tail_scale=(0, 0)):
    """The vertices and joints for [38, 3, 3] rotations. `offsets` is "muscles", "posedirs" or None."""
    shaped = model.v_template + model.shapedirs[..., :39] @ betas
    joints = model.J_regressor @ shaped
    if offsets == "muscles":
        vectors = Rotation.from_matrix(rotations[1:]).as_rotvec()
        angles = np.linalg.norm(vectors, axis=1, keepdims=True)
        x = np.r_[np.c_[np.cos(angles / 2), np.sin(angles / 2) * vectors / angles.clip(1e-12)].ravel(), betas[:2]]
        for muscle in set(range(MUSCLES)) - set(without):
            moves = model.Bm[muscle] @ (model.A[muscle] * model.muscledef[muscle] * x)
            shaped[model.muscle_vertices[muscle]] += moves.reshape(-1, 3)
    elif offsets == "posedirs":
        shaped += model.posedirs @ (rotations[1:] - np.eye(3)).ravel().astype(np.float32)
    return skinned(shaped, joints, model.weights, rotations, tail_scale)


def _collapsed(faces, count, random):
    """Merge random edges, seams and midline included. Returns [new, old] averaging weights and the new faces."""
    edges, into = np.stack([faces.ravel(), np.roll(faces, 1, 1).ravel()], 1), np.arange(count)
    free = np.ones(count, bool)
    for a, b in random.permutation(edges)[:6000]:
        if free[a] and free[b]:
            into[b], free[a], free[b] = a, False, False
    used = np.unique(faces)
    kept = random.permutation(np.unique(into[used]))
    renumbered = np.zeros(count, int)
    renumbered[kept] = np.arange(len(kept))
    faces = renumbered[into[faces]]
    merging = sparse.csr_array((np.ones(len(used)), (renumbered[into[used]], used)), shape=(len(kept), count))
    return sparse.diags_array(1 / merging.sum(1)) @ merging, faces[(faces != np.roll(faces, 1, 1)).all(1)]


def _regressor(vertices, joints):
    """Each joint as an affine blend of its nearest vertices."""
    regressor = np.zeros((len(joints), len(vertices)))
    for row, joint, near in zip(regressor, joints, KDTree(vertices).query(joints, 200)[1], strict=True):
        row[near] = np.linalg.pinv(np.c_[vertices[near], np.ones(len(near))].T) @ np.r_[joint, 1]
    return regressor


@cache
def made_up_model():
    """Another mesh, vertex order, build, unit, origin, rest pose and shape space; no hair, and a long solid tail.

    The joints lie elsewhere, Spine on Pelvis. `merging` takes any per-vertex array of our horse to this mesh.
    """
    random, ours = np.random.default_rng(7), load_body()
    shape = 0.6 * ours.breed_shapes[ours.breed_names.index("quarter")]
    part, faces = ours.part.numpy(), ours.faces.numpy()
    merging, faces = _collapsed(faces[part[faces[:, 0]] <= Part.EYE], len(part), random)
    vertices, joints = merging @ ours.vertices_of(shape).numpy(), ours.joints_of(shape).double().numpy()
    weights = merging @ dense_weights(ours.skin_joints, ours.skin_weights).numpy()
    weights = weights[KDTree(vertices).query(vertices, 5)[1]].mean(1)

    dock = weights[:, 32:35].sum(1) * (joints[32, 2] - vertices[:, 2]).clip(0)
    vertices[:, 2] -= TAIL_STRETCH * dock / dock.max()
    joints[33:35, 2] -= TAIL_STRETCH * np.array([0.3, 0.6])
    joints[[0, 1]] = joints[:2].mean(0) - [0, 0, 0.05]
    joints[[4, 5, 16, 21, 26]] += [0.03, 0, -0.04]
    pitches = [[0, REST_PITCHES.get(name, 0), 0] for name in JOINT_NAMES]
    turns = Rotation.from_rotvec(pitches, degrees=True).as_matrix()
    directions = [
        skinned(merging @ direction, 0 * joints, weights, turns)[0] for direction in ours.shape_vertices[:23].numpy()
    ]
    vertices, joints = (HEIGHT_M * (points - joints[0]) for points in skinned(vertices, joints, weights, turns))
    shapedirs = np.stack(directions, 2) @ random.normal(0, 0.25, (23, 41)) + vertices[..., None] * np.eye(41)[0] * 0.05

    bones = weights.argmax(1)
    parts = {name: np.flatnonzero(weights[:, joint] >= 0.7 * weights.max(1)) for joint, name in enumerate(JOINT_NAMES)}
    head_base = parts["Head"][vertices[parts["Head"], 0] < np.median(vertices[parts["Head"], 0])]
    muscled = [head_base if joint == 29 else parts[JOINT_NAMES[joint]] for joint in MUSCLED_JOINTS]
    names = np.delete(np.arange(MUSCLES), EMPTY_MUSCLES)
    seeds = random.choice(np.flatnonzero(np.isin(bones, MUSCLED_JOINTS)), len(names), replace=False)
    labels = names[KDTree(vertices[seeds]).query(vertices)[1]]
    everywhere = set(np.concatenate(muscled))
    muscle_vertices = [list(everywhere & set(np.where(labels == muscle)[0])) for muscle in range(MUSCLES)]
    waves = np.sin(vertices @ random.normal(0, 6, (3, 8)))
    swellings = (waves @ random.normal(0, 1, (8, 3 * 333))).reshape(-1, 3, 333).astype(np.float32)
    return SimpleNamespace(
        v_template=vertices,
        f=faces.astype(np.uint32),
        shapedirs=shapedirs,
        posedirs=2e-4 * swellings,
        J_regressor=_regressor(vertices, joints),
        weights=weights,
        parts=parts,
        head_base=head_base,
        labels=labels,
        muscle_vertices=muscle_vertices,
        A=random.uniform(0, 1, (MUSCLES, 150)) ** 4,
        muscledef=random.normal(0, 0.05, (MUSCLES, 150)),
        Bm=[0.01 * swellings[chosen, :, :150].reshape(-1, 150) for chosen in muscle_vertices],
        merging=merging,
    )


def _geometry(model):
    tree = np.array([PARENTS, range(38)]).astype(np.uint32)  # the root's parent wraps round, as in the SMPL family
    keys = ("v_template", "f", "shapedirs", "posedirs", "J_regressor", "weights")
    return {key: getattr(model, key) for key in keys} | {"kintree_table": tree}


def _state_dicts(model):
    predictor = OrderedDict(A=torch.nn.Parameter(torch.tensor(model.A).float()))
    predictor["muscledef.weight"] = torch.tensor(model.muscledef.T.copy()).float().T
    # Keys in the order of their spelling, and of the empty muscles some missing and some with no rows.
    muscles = sorted(set(range(MUSCLES)) - set(EMPTY_MUSCLES[::2]), key=str)
    weights = OrderedDict((f"{muscle}.0.weight", torch.tensor(model.Bm[muscle]).float()) for muscle in muscles)
    return {"betas_muscle_predictor": predictor, "Bm": weights}


def write_current(folder, protocol=4, muscles=True, **changes):
    """`changes` replace the pickle's entries; None removes one."""
    model = made_up_model()
    entries = _geometry(model) | {
        "parts": {name: index for index, name in enumerate(JOINT_NAMES)},
        "part2vertices": model.parts | {"Head": model.head_base.tolist()},
        "muscle_labels": model.labels,
    }
    folder.mkdir(exist_ok=True)
    entries = {key: value for key, value in (entries | changes).items() if value is not None}
    (folder / "VAREN.pkl").write_bytes(pickle.dumps(entries, protocol))
    if muscles:
        torch.save(_state_dicts(model), folder / "varen.pth")
    return folder


def write_companions(folder, head_list=True):
    model = made_up_model()
    np.save(folder / "varen_muscle_vertex_labels.npy", model.labels)
    segments = {
        "parts": {name: index for index, name in enumerate(JOINT_NAMES[::-1])},
        "part2bodyPoints": list(model.parts.values())[::-1],
        "seg": np.zeros(len(model.f)),
    }
    (folder / "varen_smal_real_horse_seg_data.pkl").write_bytes(pickle.dumps(segments, 4))
    if head_list:
        text = f"# points = [1]\npoints = {model.head_base.tolist()}\nraise SystemExit('this was run')\n"
        (folder / "base_of_the_head_points.py").write_text(text.replace(", ", ",\n  "))


def write_original(folder, head_list=True):
    """With chumpy and scipy objects in the pickle, and the rest of a network in the checkpoint."""
    model, chumpy = made_up_model(), ModuleType("chumpy.ch")
    chumpy.Ch = type("Ch", (), {"__module__": "chumpy.ch"})
    entries = _geometry(model) | {"J_regressor": sparse.csc_matrix(model.J_regressor), "J": np.zeros((38, 3))}
    for key in ("v_template", "shapedirs", "posedirs", "weights"):
        wrapped = chumpy.Ch()
        wrapped.x, wrapped._dirty_vars, wrapped._itr = np.asfortranarray(entries[key]), set(), None
        entries[key] = wrapped
    folder.mkdir(exist_ok=True)
    with patch.dict(sys.modules, {"chumpy": chumpy, "chumpy.ch": chumpy}):
        (folder / "varen_smal_real_horse.pkl").write_bytes(pickle.dumps(entries, 2))
    flat = torch.nn.BatchNorm1d(3).state_dict()
    flat.update(
        {f"smal.{name}.{key}": value for name, part in _state_dicts(model).items() for key, value in part.items()}
    )
    torch.save(flat, folder / "pred_net_100.pth")
    write_companions(folder, head_list)
    return folder


def wild_motion(horse, frames=6):
    """Every joint anywhere within half of its range, at any heading and place."""
    random = np.random.default_rng(3)
    lowest, highest = np.radians([(freedom.lowest, freedom.highest) for freedom in FREEDOMS]).clip(-6, 6).T / 2
    angles = torch.tensor(random.uniform(lowest, highest, (frames, len(FREEDOMS)))).float()
    return motion_of(angles, torch.tensor(horse.joints[0] + random.normal(0, 1, (frames, 3))), np.ones(frames))
