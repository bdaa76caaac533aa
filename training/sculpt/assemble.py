"""Skin, eye and hair of the left half, rigged and mirrored into the arrays of the body file."""

import numpy as np

from ...core.body.skeleton import LANDMARKS, Part
from . import atlas, breeds, eye, hair, landmarks, legs, rig, shapes
from .clay import Array
from .mesh import FLIP_Y, Mesh, join


def _weights(skin: Mesh, part: Array, vertices: Array) -> Array:
    """The mane follows the skin under it, eye and forelock the head, and the tail its dock."""
    weights = np.zeros((len(part), rig.JOINT_COUNT))
    weights[part <= Part.HOOF] = rig.skin_weights(skin)
    scalp = (part <= Part.HOOF) & (weights[:, rig.EAR] < 0.02)
    weights[part == Part.MANE] = rig.borrow(vertices[part == Part.MANE], vertices[scalp], weights[scalp])
    weights[np.isin(part, [Part.EYE, Part.FORELOCK]), rig.HEAD] = 1
    weights[part == Part.TAIL] = rig.tail_weights(vertices[part == Part.TAIL])
    return weights


def _joint_directions(names: list[str]) -> Array:
    moves = shapes.joint_directions()
    shape_joints = np.stack([moves.get(name, np.zeros((rig.JOINT_COUNT, 3))) for name in names])
    shape_joints[:, rig.JOINTS[:, 1] == 0, 1] = 0
    right = rig.JOINTS[:, 1] < 0
    shape_joints[:, right] = shape_joints[:, rig.TWIN[right]] * FLIP_Y
    return shape_joints


def _hair_directions(seed: int, part: Array, vertices: Array) -> dict[str, Array]:
    """Each direction leads from the template to an extreme style, in the given number of steps."""

    def towards(styles: dict[Part, tuple[Mesh, Array]], steps: float) -> Array:
        direction = np.zeros_like(vertices)
        for kind, (mesh, _) in styles.items():
            direction[part == kind] = (mesh.vertices - vertices[part == kind]) / steps
        return direction

    cropped = hair.forelock(seed, length=0.05)
    return {
        "mane_length": towards({Part.MANE: hair.mane(seed, length=0.05), Part.FORELOCK: cropped}, -4),
        "mane_erectness": towards({Part.MANE: hair.mane(seed, erect=True), Part.FORELOCK: cropped}, 6),
        "tail_length": towards({Part.TAIL: hair.tail(seed, length=0.58)}, -4),
        "tail_fullness": towards({Part.TAIL: hair.tail(seed, fullness=0.35)}, -4),
        "tail_tuft": towards({Part.TAIL: hair.tail(seed, tuft=1)}, 4),
    }


def assemble(skin: Mesh, seed: int) -> dict[str, Array]:
    """The arrays that `docs/body.md` lists, in units of the withers height."""
    pieces = {  # mesh, UVs in the unit square, and the size of skin that gets as many texels
        Part.EYE: (*eye.eyeball(), (60, 60)),
        Part.MANE: (*hair.mane(seed), (480, 190)),
        Part.FORELOCK: (*hair.forelock(seed), (90, 120)),
        Part.TAIL: (*hair.tail(seed), (330, 380)),
    }
    half = join([skin, *(mesh for mesh, _, _ in pieces.values())])
    uvs = atlas.lay_out(skin, [uvs * size for _, uvs, size in pieces.values()])
    part = np.where(legs.above_coronet(skin.vertices) < 0.1, Part.HOOF, Part.SKIN)
    part = np.concatenate([part, *(np.full(len(mesh.vertices), kind) for kind, (mesh, _, _) in pieces.items())])
    on_midline = np.pad(skin.border(), (0, len(part) - len(skin.vertices)))
    vertices = half.vertices

    weights = _weights(skin, part, vertices)
    directions = shapes.body_directions(vertices, weights) | _hair_directions(seed, part, vertices)
    shape_vertices = np.stack(list(directions.values()))
    shape_vertices[:, on_midline, 1] = 0
    shape_joints = _joint_directions(list(directions))

    sided = np.flatnonzero(~on_midline)
    mirror = np.r_[np.arange(len(part)), sided]
    mirror[sided] = len(part) + np.arange(len(sided))
    template, part = np.r_[vertices, vertices[sided] * FLIP_Y], np.r_[part, part[sided]]
    skin_joints, skin_weights = rig.strongest_four(weights)
    shape_vertices = np.concatenate([shape_vertices, shape_vertices[:, sided] * FLIP_Y], 1)
    limb_share = np.pad(weights[:, rig.FORE + rig.HIND].sum(1), (0, len(sided)))
    landmark_vertices = landmarks.place(template, part, mirror, limb_share)

    # Rescale the template and every direction so that the withers stay at a height of 1.
    withers = landmarks.top_of_withers(template, part)
    height, rise = template[withers, 2], shape_vertices[:, withers, 2:].copy()
    shape_vertices[..., 2] -= rise * template[:, 2] / height
    shape_joints[..., 2] -= rise * rig.JOINTS[:, 2] / height
    return {
        "template": (template / height).astype(np.float32),
        "faces": np.r_[half.faces, mirror[half.faces[:, ::-1]]].astype(np.int32),
        "face_uvs": np.r_[uvs, uvs[:, ::-1] * [-1, 1] + [1, 0]].astype(np.float32),
        "part": part.astype(np.uint8),
        "mirror": mirror.astype(np.int32),
        "joints": (rig.JOINTS / height).astype(np.float32),
        "skin_joints": np.r_[skin_joints, rig.TWIN[skin_joints[sided]]].astype(np.uint8),
        "skin_weights": np.r_[skin_weights, skin_weights[sided]].astype(np.float32),
        "shape_names": np.array(list(directions)),
        "shape_vertices": (shape_vertices / height).astype(np.float16),
        "shape_joints": (shape_joints / height).astype(np.float32),
        "breed_names": np.array(breeds.NAMES),
        "breed_shapes": np.array([breeds.COEFFICIENTS[name] for name in directions], np.float32).T,
        "landmark_names": np.array(LANDMARKS),
        "landmark_vertices": landmark_vertices.astype(np.int32),
        "withers_vertex": np.array(withers),
    }
