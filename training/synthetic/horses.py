"""Individual horses: a shape and a coat, and their surface in a pose."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor

from ...core.body.kinematics import dense_weights, joint_rotations, pose_skeleton, skin
from ...core.body.model import load_body
from ...core.body.skeleton import JOINT_NAMES
from ...core.raster import coarsened, vertex_normals
from .coats import Coat, coat_paint, random_coat
from .surfaces import Owner, Surface

_BREED_SHARES = {"thoroughbred": 2.0, "pony": 0.7, "draft": 0.5, "foal": 0.35, "donkey": 0.1, "zebra": 0.06}
"""Against 1 for any other."""
_HAIR_WORDS = ("mane", "tail", "forelock", "feather")


@dataclass(frozen=True)
class Individual:
    shape: Tensor
    rest_vertices: Tensor
    rest_joints: Tensor
    paint: np.ndarray

    @classmethod
    def of(cls, shape: Tensor, coat: Coat, rng: np.random.Generator) -> "Individual":
        body = load_body()
        return cls(shape, body.vertices_of(shape), body.joints_of(shape), coat_paint(coat, rng))


@dataclass(frozen=True)
class PosedHorse:
    individual: Individual
    surface: Surface
    joints: np.ndarray
    Ts_world_rest: np.ndarray
    """[joints, 3, 4]"""

    @property
    def landmarks(self) -> np.ndarray:
        return self.surface.vertices[load_body().landmark_vertices.numpy()].mean(1)

    @property
    def yaw(self) -> float:
        """The trunk's direction on the ground."""
        x, y, _ = self.joints[JOINT_NAMES.index("Spine2")] - self.joints[0]
        return float(np.arctan2(y, x))

    @property
    def forward(self) -> np.ndarray:
        return np.array([np.cos(self.yaw), np.sin(self.yaw)])


def random_shape(rng: np.random.Generator) -> tuple[Tensor, str]:
    """A breed with a little of another and its own quirks, and that breed's name."""
    body = load_body()
    shares = np.array([_BREED_SHARES.get(name.lower(), 1.0) for name in body.breed_names])
    first, second = rng.choice(len(shares), 2, p=shares / shares.sum())
    shape = torch.lerp(body.breed_shapes[first], body.breed_shapes[second], rng.uniform(0, 0.3)) * rng.uniform(0.6, 1)
    spread = [1.0 if any(word in name for word in _HAIR_WORDS) else 0.6 for name in body.shape_names]
    quirks = rng.normal(size=len(spread)).clip(-2.2, 2.2) * spread
    return shape + torch.from_numpy(quirks).float(), body.breed_names[first].lower()


def random_individual(rng: np.random.Generator) -> Individual:
    shape, breed = random_shape(rng)
    return Individual.of(shape, random_coat(rng, breed if breed in ("donkey", "zebra") else None), rng)


@cache
def _mesh() -> tuple[np.ndarray, np.ndarray, Tensor]:
    body = load_body()
    faces = body.faces.int().numpy()
    return faces, coarsened(body.template.numpy(), faces, 0.035), dense_weights(body.skin_joints, body.skin_weights)


def pose(individual: Individual, angles: Tensor, pelvis_position: Tensor, owner: Owner = Owner.HORSE) -> PosedHorse:
    faces, coarse_faces, weights = _mesh()
    skeleton = pose_skeleton(individual.rest_joints, joint_rotations(angles[None]), pelvis_position[None])
    vertices = skin(skeleton, individual.rest_vertices, weights)[0].contiguous().numpy()
    surface = Surface(vertices, faces, vertex_normals(vertices, faces), individual.paint, owner, coarse_faces)
    return PosedHorse(individual, surface, skeleton.joints[0].numpy(), skeleton.Ts_world_rest[0].numpy())


def outline_points(individual: Individual, angles: Tensor, pelvis_positions: Tensor) -> np.ndarray:
    """[frames, points, 3] Enough of the surface to frame a camera by."""
    skeleton = pose_skeleton(individual.rest_joints, joint_rotations(angles), pelvis_positions)
    return skin(skeleton, individual.rest_vertices[::40], _mesh()[2][::40]).double().numpy()
